"""DHRL, PIG, HIRO and HIGL as guides over the shared learner. See docs/sweeps.md."""
