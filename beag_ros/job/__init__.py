"""An arm's job on ROS: requests and their answers, the changing cell, and the gripper."""
