"""A small quadruped that the tests make themselves, so that any part of it can be changed."""

import pytest

from beag_core.yaml_io import dump_yaml

CORNERS = {"FL": (1, 1), "FR": (1, -1), "HL": (-1, 1), "HR": (-1, -1)}
FLOOR = {"goal_box": {"low": [-3, -3], "high": [3, 3]}, "start": [0, 0, 0], "goals": [[-1.5, 1.5]]}


def link(name, mass, shape, z=0.0):
    origin, moment = f'<origin xyz="0 0 {z}"/>', mass * 0.005
    inertial = (
        f'<inertial>{origin}<mass value="{mass}"/>'
        f'<inertia ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"/>'
        "</inertial>"
    )
    collision = f"<collision>{origin}<geometry>{shape}</geometry></collision>"
    return f'<link name="{name}">{inertial if mass else ""}{collision}</link>'


def joint(parent, child, xyz, axis=None, limit="", kind="revolute"):
    moves = f'<axis xyz="{axis}"/><limit {limit}/>' if axis else ""
    return (
        f'<joint name="{child}_joint" type="{kind if axis else "fixed"}"><origin xyz="{xyz}"/>'
        f'<parent link="{parent}"/><child link="{child}"/>{moves}</joint>'
    )


def dog_urdf(corners=CORNERS, mass=1.0, effort=20, speed=20, wheels=False, hip_axis="1 0 0"):
    """Two links of 0.18 m a leg. It weighs 8 kg, and its knees bend either way."""
    limit = f'lower="-2.6" upper="2.6" effort="{effort}" velocity="{speed}"'
    parts = [link("body", 4.6 * mass, '<box size="0.4 0.14 0.08"/>')]
    rod = '<box size="0.02 0.02 0.15"/>'
    for leg, (x, y) in corners.items():
        hip, thigh, shin, foot = (f"{leg}_{part}" for part in ("hip", "thigh", "shin", "foot"))
        parts += [
            link(hip, 0.3 * mass, '<sphere radius="0.03"/>'),
            link(thigh, 0.4 * mass, rod, -0.08),
            link(shin, 0.1 * mass, rod, -0.08),
            link(foot, 0.05 * mass, '<sphere radius="0.02"/>'),
            joint("body", hip, f"{0.19 * x} {0.06 * y} 0", hip_axis, limit),
            joint(hip, thigh, f"0 {0.06 * y} 0", "0 1 0", limit),
            joint(thigh, shin, "0 0 -0.18", "0 1 0", limit),
            joint(shin, foot, "0 0 -0.18", "0 1 0" if wheels else None, limit, "continuous"),
        ]
    return f'<robot name="dog">{"".join(parts)}</robot>'


@pytest.fixture(scope="session")
def dog_task(tmp_path_factory):
    def write(robot=None, task=None, files=None, **body):
        folder = tmp_path_factory.mktemp("dog")
        for name, text in ({"dog.urdf": dog_urdf(**body)} | (files or {})).items():
            (folder / name).write_text(text)
        options = {"kind": "legged", "urdf": "dog.urdf"} | (robot or {})
        (folder / "dog.yaml").write_text(dump_yaml({"robot": options} | (task or FLOOR)))
        return folder / "dog.yaml"

    return write
