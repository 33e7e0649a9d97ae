"""What robots move through: obstacles, mazes and maps."""
