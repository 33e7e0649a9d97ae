"""What a base tells its planner: which ways are blocked, and where the gaps are."""
