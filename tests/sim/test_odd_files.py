"""Files that once ended in a traceback, or in a run folder that could not be opened."""

import pytest
import trimesh

from beag_core.errors import InputError
from beag_robots.arm.reading import UR5E
from beag_robots.piloting.profile import load_profile
from beag_sim.robots import load_robot

MJCF = """<mujoco><worldbody><body name="a"><joint axis="0 0 1" range="-90 90"/>
<geom size="0.02"/><site name="tip" pos="0.2 0 0"/></body></worldbody></mujoco>"""
WITH_MJCF = "robot: {mjcf: file.xml, tool: tip}"
WITH_MESH = "robot: ur5e\nworld: {meshes: [{file: file.obj}]}"


@pytest.mark.parametrize(
    ("task", "file", "message"),
    [
        ("robot: ant\nworld: {map: ~nobody-at-all/map.yaml}", "", "No such file"),
        ('robot: ant\nworld: {map: "maps\\0.yaml"}', "", "world.map: .* is not a path"),
        (f"robot: {{urdf: {'a' * 300}}}", "", "too long"),
        ("robot: ant\nworld:\n  maze:\n    ###\n    #S#", "", r"after 'maze: \|'"),
        ("robot: ant\nstart: [3000, 0]", "", "start.0: .*2000.*limit"),
        ("robot: ant\ngoal_spread: 1e308", "", "goal_spread: .*2000.*limit"),
        (f"robot: ur5e\nworld: {{boxes: {[{'size': [1] * 3}] * 1001}}}", "", "limit of 1,000"),
        (WITH_MJCF, MJCF.replace("0.2 0 0", "200 0 0"), "body 'a' .* limit of 50"),
        (WITH_MJCF, MJCF.replace("0.2 0 0", "nan 0 0"), "not finite"),
        (WITH_MJCF, MJCF.replace('"a"', '"é"'), "not UTF-8"),
        (
            "robot: {urdf: file.xml}",
            UR5E.read_text().replace("6.283185307179586", "1e308"),
            r"range past the limit of 1e\+20",
        ),
        (WITH_MESH, "v 0 0\nv 1 0\nv 0 1\nf 1 2 3", "no valid triangles"),
        (WITH_MESH, trimesh.creation.box([1e30, 1, 1]).export(file_type="obj"), "limit of 2,000"),
    ],
    ids=range(13),
)
def test_a_bad_task_is_refused_with_the_cause(tmp_path, monkeypatch, task, file, message):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warnings to a file
    for name in ("file.xml", "file.obj"):
        (tmp_path / name).write_text(file, encoding="latin-1", errors="replace")
    (tmp_path / "task.yaml").write_text(task)
    with pytest.raises(InputError, match=f"task.yaml: .*{message}"):
        load_robot(tmp_path / "task.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speed: true", "speed: needs a number"),
        ("basedon: ur5e", "Did you mean 'based_on'"),
        ("cmd_vel: wheels", "based_on: diff_drive"),
        ("based_on: ur5e\nsignals:", "signals: has no value"),
    ],
)
def test_a_slip_in_a_profile_never_changes_how_a_robot_moves(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_profile(str(tmp_path / "mine.yaml"))
