"""Whether a real base's sensors can be believed: each is held against the others."""
