"""Where an arm's links are, and how far they are from its cell and from one another."""
