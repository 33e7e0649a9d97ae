"""Trying a deployment from outside it: the check of a driver, and the rehearsal."""
