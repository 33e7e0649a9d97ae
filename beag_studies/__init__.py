"""Studies beside the stack: baselines, EscapeRoom, and how hard a task is to explore."""
