"""`beag bench`: how fast everything is, measured the way users call it."""
