"""Launches: the table of nodes, the process each one runs in, and what starts them."""
