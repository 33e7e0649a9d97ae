"""Four-legged robots: all that a gait needs, derived from a description."""
