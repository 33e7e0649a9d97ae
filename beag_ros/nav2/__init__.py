"""What Nav2's clients expect of a navigator, for every ground robot."""
