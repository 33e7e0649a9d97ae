"""The display node and the RViz configs, against what RViz 2 (Jazzy) accepts."""

import os
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import UInt8MultiArray
from visualization_msgs.msg import Marker, MarkerArray

from beag.views.rviz import fitted_config
from beag_core.overlay import Overlay
from beag_core.scene import Shape, merged
from beag_core.tick import Tick
from beag_planner import Planner, PlannerSettings
from beag_ros import topics
from beag_ros.display.about import About
from beag_ros.display.markers import MarkerWriter, read_markers
from beag_ros.display.node import Display
from beag_ros.messages import snapshot_message
from beag_sim.robots import load_robot
from beag_sim.scene import Stage

# Each class and the properties that its source declares, of those we have a use for.
_QOS = {"Value", "Depth", "Durability Policy", "History Policy", "Reliability Policy"}
_DISPLAY = {"Name", "Enabled", "Value"}
PROPERTIES = {
    "rviz_common/Displays": {"Name"},
    "rviz_default_plugins/MarkerArray": _DISPLAY | {"Topic", "Namespaces"},
    "rviz_default_plugins/InteractiveMarkers": _DISPLAY
    | {"Interactive Markers Namespace", "Show Descriptions", "Show Axes"},
    "rviz_default_plugins/RobotModel": _DISPLAY | {"Description Source", "Description Topic"},
    "rviz_default_plugins/TF": _DISPLAY | {"Show Arrows", "Show Names", "Marker Scale"},
    "rviz_default_plugins/Path": _DISPLAY | {"Topic", "Color", "Offset"},
    "rviz_default_plugins/Map": _DISPLAY | {"Topic", "Alpha"},
    "rviz_default_plugins/LaserScan": _DISPLAY
    | {"Topic", "Color Transformer", "Color", "Size (m)"},
    "rviz_default_plugins/Odometry": _DISPLAY | {"Topic"},
    "rviz_default_plugins/Interact": {"Hide Inactive Objects"},
    "rviz_default_plugins/SetGoal": {"Topic"},
    "rviz_default_plugins/MoveCamera": set(),
    "rviz_default_plugins/FocusCamera": set(),
    "rviz_default_plugins/Measure": {"Line color"},
    "rviz_default_plugins/Orbit": {"Name", "Target Frame", "Near Clip Distance"}
    | {"Focal Point", "Distance", "Pitch", "Yaw"},
}
CONFIGS = [fitted_config("map", Overlay([0] * k, [1] * k, 0.1)) for k in (2, 3)]


def plugins(config):
    manager = config["Visualization Manager"]
    return [*config["Panels"], *manager["Displays"], *manager["Tools"], manager["Views"]["Current"]]


def qos_of(topic):
    return QoSProfile(
        depth=topic["Depth"],
        durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
        reliability=ReliabilityPolicy[topic["Reliability Policy"].upper().replace(" ", "_")],
    )


def assert_rviz_accepts(array, frame):
    """The checks in RViz's marker_common.cpp and its marker classes, and that all is visible."""
    wipe, *markers = array.markers
    assert (wipe.action, wipe.ns) == (Marker.DELETEALL, "")
    assert len({(marker.ns, marker.id) for marker in array.markers}) == len(array.markers)
    group = {
        Marker.LINE_LIST: 2,
        Marker.TRIANGLE_LIST: 3,
        Marker.POINTS: 1,
        Marker.SPHERE_LIST: 1,
    }
    for marker, shape in zip(markers, read_markers(array), strict=True):
        assert marker.header.frame_id == frame and marker.header.stamp.sec == 0
        assert np.isfinite([*shape.position, *shape.size, *shape.points.flat]).all()
        assert np.linalg.norm(shape.quaternion) == pytest.approx(1)
        assert min(shape.size) > 0 and 0 < marker.color.a <= 1
        assert bool(marker.text.strip()) == (marker.type == Marker.TEXT_VIEW_FACING)
        assert bool(marker.points) == (marker.type in group)
        assert len(marker.points) % group.get(marker.type, 1) == 0


@pytest.mark.parametrize("config", CONFIGS)
def test_configs_name_only_classes_and_properties_that_rviz_has(config):
    for plugin in plugins(config):
        assert set(plugin) - {"Class"} <= PROPERTIES[plugin["Class"]]
        assert set(plugin.get("Topic", _QOS)) == _QOS


def test_a_config_takes_the_drivers_topics_with_qos_that_hears_any_of_them():
    given = {"RobotModel": "/left/robot_description", "LaserScan": "front/scan", "Map": None}
    config = fitted_config("map", Overlay([0, 0], [1, 1], 0.1), given)
    displays = {one["Name"]: one for one in config["Visualization Manager"]["Displays"]}
    urdf, scan = displays["RobotModel"]["Description Topic"], displays["LaserScan"]["Topic"]
    assert (urdf["Value"], scan["Value"]) == ("/left/robot_description", "front/scan")
    assert qos_of(urdf) == qos_of(displays["Path"]["Topic"]) == topics.LATCHED
    assert qos_of(scan).reliability == ReliabilityPolicy.BEST_EFFORT
    assert not displays["Map"]["Enabled"] and displays["TF"]["Enabled"]


def test_marker_displays_are_written_as_in_nav2s_config():
    if not (data := os.environ.get("BEAG_TEST_DATA")):
        pytest.skip("BEAG_TEST_DATA is not set")
    nav2 = yaml.safe_load(Path(data, "rviz", "nav2_default_view.rviz").read_text())
    theirs = next(one for one in plugins(nav2) if one["Class"].endswith("/MarkerArray"))
    ours = CONFIGS[0]["Visualization Manager"]["Displays"][0]
    assert set(ours) <= set(theirs) and set(ours["Topic"]) <= set(theirs["Topic"])


@pytest.mark.parametrize("task", ["ant_u", "reacher3d_wall", "ur5e_wall", "base_office"])
def test_every_robot_and_world_makes_valid_markers(task):
    robot = load_robot(task)
    stage = Stage(robot)
    shapes = stage.world + stage.robots(*stage.start())
    array = MarkerWriter(robot.spec.frame)(shapes)
    assert_rviz_accepts(array, robot.spec.frame)
    assert {shape.layer for shape in shapes} >= {"obstacles", "robot 0"}
    for sent, read in zip(shapes, read_markers(array), strict=True):
        sent = merged([sent])[0] if sent.layer == "floor" else sent
        assert (sent.kind, sent.size) == (read.kind, read.size)
        assert np.array_equal(sent.placed(sent.points), read.placed(read.points))


def test_a_long_status_is_wrapped_and_loses_no_word():
    text = (
        "ur5e_wall | goal 12 refused: " + "the tool would be inside world.boxes.0, " * 5 + "sorry"
    )
    [status] = Overlay([0, 0], [1, 1], 0.1).status(text)
    assert status.text.replace("\n", " ") == text and max(map(len, status.text.split("\n"))) <= 64


def test_a_cage_lies_on_its_wall_and_covers_little_of_it():
    wall = Shape("obstacles", "box", (0, 0, 0, 0.4), (0.5, 0.02, 0.25), np.array([1.0, 2, 3]))
    [cage] = Overlay([0] * 3, [1] * 3, 0.02).cages([wall])
    reach = np.abs(cage.points - wall.position) / wall.size
    assert reach.max(axis=1) == pytest.approx(0.5) and reach.max(axis=0) == pytest.approx(0.5)
    wire = np.linalg.norm(cage.points[::2] - cage.points[1::2], axis=1).sum() * cage.size[0]
    assert 0.02 < wire / (0.5 * 0.25) < 0.2


def test_a_grid_of_50000_edges_is_a_few_list_markers():
    snapshot = Planner([0, 0], [112, 112], 0.5, PlannerSettings(interval=1.0)).snapshot()
    snapshot["reached"][:500] = True
    markers = MarkerWriter("map")(Overlay([0, 0], [112, 112], 0.5).grid(snapshot)).markers
    sizes = {marker.ns: len(marker.points) for marker in markers}
    assert len(markers) == 4 and sizes["edges"] == 2 * len(snapshot["edges"]) > 100_000


def test_the_display_works_only_while_watched_and_gives_a_latecomer_everything(ros):
    robot, stages = load_robot("ant_u"), []
    spec, stage = robot.spec, Stage(robot)
    planner = Planner(spec.goal_low, spec.goal_high, spec.goal_radius)
    position, qpos = (np.repeat(part, 2, axis=0) for part in stage.start())
    planner.step(Tick.of(position, np.array([0.0, 16.0])))
    snapshot = planner.snapshot()
    snapshot["marked"][[5, 20]] = True  # the first lies outside the goal box
    parts, rviz = ros.node("parts"), ros.node("rviz")
    grids = parts.create_publisher(UInt8MultiArray, "snapshots/grid", topics.LATCHED)
    robots = parts.create_publisher(UInt8MultiArray, "snapshots/robots", topics.LATCHED)
    grids.publish(snapshot_message(snapshot))
    about = About(
        "ant_u", "map", spec.goal_low, spec.goal_high, spec.goal_radius, True, training=True
    )
    Display(ros.node("display"), about, lambda: stages.append(stage) or stage, lambda: "learning")
    ros.spin(1.2)
    assert not stages and grids.get_subscription_count() + robots.get_subscription_count() == 0

    latest = {}
    subscriptions = [
        rviz.create_subscription(
            MarkerArray,
            display["Topic"]["Value"],
            lambda array, name=display["Name"]: latest.update({name: array}),
            qos_of(display["Topic"]),
        )
        for display in CONFIGS[0]["Visualization Manager"]["Displays"][:3]
    ]

    def layers():
        return {marker.ns for array in latest.values() for marker in array.markers}

    everything = {"floor", "obstacles", "edges", "untried", "marked", "robot 0", "robot 1"}
    everything |= {"plan", "waypoint", "goal", "trail", "status"}

    def send_robots():
        recent = np.array([position - 1, position])
        robots.publish(snapshot_message({"qpos": qpos, "position": position, "recent": recent}))

    ros.until(lambda: send_robots() or layers() >= everything)
    for array in latest.values():
        assert_rviz_accepts(array, "map")
    assert (
        latest["Robots"].markers[-1].text
        == "ant_u | learning | 0 of 144 nodes reached, 0 failed, 1 marked"
    )

    latest.clear()  # as RViz does on Reset
    ros.until(lambda: layers() >= everything)

    grids.publish(snapshot_message(planner.snapshot()))
    ros.until(lambda: "marked" not in layers())
    for subscription in subscriptions:
        rviz.destroy_subscription(subscription)
    ros.until(lambda: grids.get_subscription_count() + robots.get_subscription_count() == 0)
