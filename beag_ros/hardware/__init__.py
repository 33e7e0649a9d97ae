"""The bridge to a real driver: thin adapters between its topics and the pilot."""
