"""What a run needs to drive a robot, and the tools that try a deployment from outside it."""
