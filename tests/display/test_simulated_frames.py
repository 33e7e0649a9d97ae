"""tf, `robot_description`, the map and the scan of simulations and rehearsals."""

# ruff: noqa: F811
import os
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy")

from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import String, UInt8MultiArray
from visualization_msgs.msg import MarkerArray

from beag.run.deployment import Choices, Deployment
from beag_core.errors import InputError
from beag_robots.description.skeleton import drawable_urdf, skeleton
from beag_robots.description.urdf import read_urdf
from beag_ros import topics
from beag_ros.display.simulated import MapServer, StatePublisher
from beag_ros.messages import read_snapshot
from beag_sim.node_state import StateTopics
from beag_sim.robots import load_robot
from beag_sim.scene import Stage
from tests.drivers.conftest import base_run  # noqa: F401
from tests.interfaces.build import built
from tests.ros.conftest import launch  # noqa: F401
from tests.sim.legged.conftest import dog_task  # noqa: F401


class Listener:
    """The newest of each transform, and of the URDF."""

    def __init__(self, node, kind):
        self.links, self.static, self.urdf = {}, set(), None
        node.create_subscription(kind, "tf", self._hear, 100)
        node.create_subscription(kind, "tf_static", self._hear_static, topics.LATCHED)
        node.create_subscription(String, "robot_description", self._read, topics.LATCHED)

    def _hear(self, message):
        self.links |= {one.child_frame_id: one for one in message.transforms}

    def _hear_static(self, message):
        self._hear(message)
        self.static |= {one.child_frame_id for one in message.transforms}

    def _read(self, message):
        self.urdf = ElementTree.fromstring(message.data)

    def chain(self, frame):
        link = self.links.get(frame)
        return [*(self.chain(link.header.frame_id) if link else []), frame]

    def places_all_links_in(self, root):
        links = [] if self.urdf is None else self.urdf.findall("link")
        return links and all(self.chain(link.get("name"))[0] == root for link in links)

    def place(self, frame, point=(0, 0, 0)):
        for name in self.chain(frame)[:0:-1]:
            at, turn = self.links[name].transform.translation, self.links[name].transform.rotation
            turned = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply(point)
            point = np.add(turned, [at.x, at.y, at.z])
        return np.array(point, float)


@pytest.fixture
def listener(ros, monkeypatch, tmp_path):
    folder = str(built("tf"))
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([folder, os.environ.get("PYTHONPATH", "")]))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    from tf2_msgs.msg import TFMessage

    return lambda: Listener(ros.node("listener"), TFMessage)


def stirred(robot):
    """A body that has left its start, and its position."""
    body, rng = robot.make_body(evaluating=True), np.random.default_rng(0)
    body.reset(rng, "task")
    for _ in range(5):
        body.step(rng.uniform(-1, 1, robot.spec.action_size) * robot.spec.action_scale)
    return body, body.read().observation[robot.spec.position_slice]


@pytest.mark.parametrize("task", ["ant_u", "reacher3d_wall", "ur5e_wall", "base_office", "dog"])
def test_urdf_and_tf_put_every_shape_where_mujoco_has_it(ros, listener, dog_task, task):
    robot = load_robot(dog_task() if task == "dog" else task)
    (body, position), stage, frame = stirred(robot), Stage(robot), robot.spec.frame
    state = StateTopics(ros.node("sim_bridge"), robot)
    StatePublisher(ros.node("display"), frame, stage.overlay.flat, lambda: stage)
    heard = listener()
    ros.until(lambda: state.publish(body, position) or heard.places_all_links_in(frame))

    model, data = robot.model, mujoco.MjData(robot.model)
    data.qpos = body.physics()["qpos"]
    mujoco.mj_kinematics(model, data)
    drawn = [
        heard.place(link.get("name"), np.array(origin.get("xyz").split(), float))
        for link in heard.urdf.findall("link")
        for origin in link.findall("visual/origin")
    ]
    centres = data.geom_xpos[model.geom_bodyid > 0]
    if stage.overlay.flat:  # a quadruped is shown where it believes that it is
        centres[:, :2] += position - data.xpos[model.jnt_bodyid[0], :2]
    assert np.linalg.norm(centres[:, None] - drawn, axis=2).min(axis=1).max() < 1e-6
    assert {one.tag for one in heard.urdf.findall(".//geometry/*")} <= {
        *("box", "cylinder", "sphere", "mesh")
    }
    if stage.overlay.flat:
        assert heard.chain("base_link") == ["map", "odom", "base_link"]
        assert "odom" in heard.static and "base_link" not in heard.static
    else:
        assert heard.place("tool") == pytest.approx(robot.places.points(position), abs=1e-3)


def test_meshes_become_files_and_what_urdf_cannot_join_is_left_out(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    model = mujoco.MjModel.from_xml_string("""<mujoco><worldbody>
        <body name="arm"><joint name="lift" pos="0 0 1"/><geom type="ellipsoid" size="1 2 3"/>
          <body name="bob"><joint type="ball"/><geom size="1"/></body></body>
        <body name="crate"><freejoint/><geom size="1"/></body></worldbody></mujoco>""")
    urdf = drawable_urdf(skeleton(model, "crane", "site", on_ground=False))
    assert list(read_urdf(urdf).links) == ["site", "arm/lift", "arm"]
    file = urlparse(ElementTree.fromstring(urdf).find(".//mesh").get("filename"))
    assert trimesh.load(Path(unquote(file.path))).extents == pytest.approx([2, 4, 6], rel=0.03)


def test_the_scan_ends_on_the_walls_of_the_map(ros):
    robot, heard = load_robot("base_office"), {}
    (body, position), viewer = stirred(robot), ros.node("rviz")
    state = StateTopics(ros.node("sim_bridge"), robot)
    MapServer(ros.node("display"), "map", lambda: Stage(robot))
    maps = []
    viewer.create_subscription(OccupancyGrid, "map", maps.append, topics.LATCHED)
    viewer.create_subscription(LaserScan, "scan", lambda scan: heard.update(scan=scan), 1)
    ros.until(lambda: state.publish(body, position) or (heard and len(maps) > 1))  # for a Reset
    scan, info, (x, y, yaw) = heard["scan"], maps[0].info, body.physics()["qpos"]
    ranges = np.array(scan.ranges) + info.resolution / 100
    angles = yaw + np.linspace(scan.angle_min, scan.angle_max, len(ranges))
    cells, hit = np.reshape(maps[0].data, (info.height, info.width)), np.isfinite(ranges)
    for share, expected in ((1, 100), (0.5, 0)):
        ends = [x, y] + (share * ranges * [np.cos(angles), np.sin(angles)]).T[hit]
        corner = [info.origin.position.x, info.origin.position.y]
        columns, rows = np.floor((ends - corner) / info.resolution).astype(int).T
        assert hit.sum() > 10 and np.mean(cells[rows, columns] == expected) > 0.98


def test_a_rehearsal_takes_its_pose_from_tf_when_told_to(ros, listener, launch, base_run):
    heard, status, node = listener(), [], ros.node("probe")
    node.create_subscription(OccupancyGrid, "map", status.append, topics.LATCHED)
    chosen = {"driver": "sim", "pose_topic": "tf", "namespace": ros.namespace, "deadline": 120}
    launched = launch("deploy", run=base_run.path, without="guard", **chosen)
    node.create_subscription(UInt8MultiArray, topics.ROBOTS_SNAPSHOT, status.append, topics.LATCHED)
    ros.until(lambda: heard.places_all_links_in("map") and len(set(map(type, status))) == 2)
    assert heard.chain("laser_ahead") == ["map", "odom", "base_link", "laser_ahead"]
    believed = read_snapshot(next(one for one in status if isinstance(one, UInt8MultiArray)))
    assert believed["position"][0] == pytest.approx(base_run.robot.ground.plan.start, abs=0.05)
    assert not node.count_publishers("amcl_pose")
    assert launched.ctrl_c() == 0


def test_without_tf2_msgs_such_a_rehearsal_is_refused(base_run, monkeypatch):
    monkeypatch.setattr("beag_robots.wheeled.kind.find_spec", lambda _: None)
    with pytest.raises(InputError, match="tf needs tf2_msgs"):
        Deployment.of(base_run, Choices(pose_topic="tf"), simulated=True)


def test_a_rehearsed_arm_has_the_drivers_frames(ros, listener, launch, arm_run):
    heard, states = listener(), []
    ros.node("probe").create_subscription(JointState, "joint_states", states.append, 1)
    chosen = {"driver": "sim", "prefix": "left_", "namespace": ros.namespace, "deadline": 120}
    launched = launch("deploy", run=arm_run.path, without="bridge,planner,policy,display", **chosen)
    ros.until(lambda: states and heard.places_all_links_in(arm_run.spec.frame))
    arm, angles = arm_run.robot, dict(zip(states[-1].name, states[-1].position, strict=True))
    tool = arm.kinematics().tool(np.array([angles[f"left_{joint}"] for joint in arm.joints]))
    assert heard.place(f"left_{arm.rig.chain.tool}") == pytest.approx(tool, abs=5e-3)
    assert launched.ctrl_c() == 0


def test_a_real_robot_keeps_its_tf_and_rviz_is_closed_gently(
    ros, listener, launch, base_run, rviz2
):
    node, pictures = ros.node("probe"), []
    node.create_subscription(MarkerArray, "markers/scene", pictures.append, topics.LATCHED)
    chosen = {"namespace": ros.namespace, "local_only": True, "deadline": 120, "rviz": True}
    launched = launch("deploy", run=base_run.path, without="bridge,planner,policy", **chosen)
    ros.until(lambda: len(pictures) > 1 and rviz2.with_suffix(".words").exists())
    for topic in ("tf", "tf_static", "/tf", "/tf_static", "map", "robot_description"):
        assert not node.count_publishers(topic)
    launched.node("guard").kill()
    assert launched.end() == 1 and rviz2.with_suffix(".interrupted").exists()
