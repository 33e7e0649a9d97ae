"""Videos of an evaluation or a training, made without a display."""
