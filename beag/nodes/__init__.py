"""The executables of `ros2 run beag NAME`: each node's parameters, and how it starts.

A new one is an `Executable`, a line here and a link in `scripts/`. Launches read these modules
before anything starts, so they import rclpy and MuJoCo only inside their functions.
"""

EXECUTABLES = {
    "planner": "beag.nodes.planner:PLANNER",
    "policy": "beag.nodes.policy:POLICY",
    "bridge": "beag.nodes.hardware:BRIDGE",
    "guard": "beag.nodes.hardware:GUARD",
    "pose_bridge": "beag.nodes.pose_bridge:POSE_BRIDGE",
    "sim_bridge": "beag.nodes.simulated:SIM_BRIDGE",
    "sim_driver": "beag.nodes.simulated:SIM_DRIVER",
    "display": "beag.nodes.display:DISPLAY",
    "viewer": "beag.nodes.display:VIEWER",
    "training_sim": "beag.nodes.training:SIM",
    "training_planner": "beag.nodes.training:PLANNER",
    "training_policy": "beag.nodes.training:POLICY",
    "supervisor": "beag.nodes.training:SUPERVISOR",
}
