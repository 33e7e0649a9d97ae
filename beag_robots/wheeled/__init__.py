"""A wheeled base. A pose is x, y and yaw; a twist is the forward speed and the turn rate."""
