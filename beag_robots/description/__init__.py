"""Reading URDF, xacro and MJCF files into one tree of links and joints."""
