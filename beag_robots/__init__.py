"""What is true of a robot with or without a simulator, one folder for each kind.

Nothing here imports ROS or `beag_sim`, and the safety logic is told the time.
"""
