"""beag: a navigation stack that learns where a robot can go."""

__version__ = "0.1.0"
