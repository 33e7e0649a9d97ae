"""Goals over ROS: the owner's `server` in a bridge, a `client` for any node, and `Remote`."""
