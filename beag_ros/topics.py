"""Topic and service names, and QoS. Names are relative to the launch's namespace."""

from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

GOAL = "goal_pose"
JOINT_GOAL = "joint_goal"
GOAL_REQUESTS = "goal_requests"
GOAL_EVENTS = "goal_events"
JOB_REQUESTS = "job_requests"
JOB_EVENTS = "job_events"
CELL = "cell"
ODOM = "odom"
JOINT_STATES = "joint_states"
SCAN = "scan"
MAP = "map"
DESCRIPTION = "robot_description"
TF = "tf"
TF_STATIC = "tf_static"
WAYPOINT = "waypoint"
PLAN = "plan"
STATUS = "status"
FAILURES = "failures"
GRID_SNAPSHOT = "snapshots/grid"
ROBOTS_SNAPSHOT = "snapshots/robots"
DIAGNOSTICS = "/diagnostics"

ENABLE = "enable"
STOP = "stop"
CANCEL = "cancel"
SAVE_GRID = "save_grid"

# From a bridge through planner and policy, and back.
TICKS = "beag/ticks"
GUIDED_TICKS = "beag/guided_ticks"
ACTIONS = "beag/actions"
PACE = "beag/pace"
"""From a bridge: the share of its trained speed at which the robot moves."""
PLANNED_CELL = "beag/planned_cell"
"""From a planner: the SHA-256 of the message on `cell` that it plans in."""
PULSE = "beag/pulse"
ORDERS = "beag/orders"
REPLIES = "beag/replies"

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Reliable, and the last message waits for late subscribers, so start order does not matter."""
LATCHED_HISTORY = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
EVENTS = QoSProfile(depth=10)
"""Reliable and volatile: a goal sent before we started must not move the robot."""
REQUESTS = QoSProfile(depth=100)
OUTCOMES = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RING = QoSProfile(depth=1_000)
"""Reliable, with a history that never fills: a full one has Fast DDS ask for an acknowledgement
of every message, which wakes two more threads a hop. Volatile, so both ends must first connect."""
SENSOR = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For reading; it matches any publisher."""

LONGEST_JOB_REQUEST = 2_000
"""Characters."""
LONGEST_LEASE = 60.0
"""Seconds for which a goal's client may ask to be silent."""

LAST_WORD = Duration(seconds=0.5)
"""How long a process that is leaving waits for its last message to be acknowledged."""
DISCOVERY_SECONDS = 3.3
"""A node may go unseen for this long: Fast DDS announces itself every 3 s, and one may be lost."""
