"""The floor that a ground robot moves on: mazes, maps and where a body fits."""
