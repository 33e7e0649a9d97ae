"""What scans show: the room around the base, free space, and things that move."""
