"""One module for each launch: its arguments, and the nodes that it starts."""
