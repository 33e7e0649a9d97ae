"""Tools that work on a running launch or driver from outside it."""
