"""Training a run: the coach, and the team of simulation, guide and learner that it commands."""
