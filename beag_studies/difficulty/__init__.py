"""How hard a maze or map is to explore, from its geometry. The planner never sees this."""
