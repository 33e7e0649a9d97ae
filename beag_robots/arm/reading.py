"""From a task's `robot` to an arm's description, and the chain of joints up to its tool."""

from pathlib import Path
from xml.etree import ElementTree

from beag_core.errors import under
from beag_robots.arm.geometry.cell import read_cell
from beag_robots.arm.geometry.chain import Chain, find_tool, narrowed
from beag_robots.arm.options import ArmOptions
from beag_robots.description.mjcf import read_mjcf
from beag_robots.description.packages import FileFinder
from beag_robots.description.tree import Description, Pose
from beag_robots.description.urdf import read_urdf

UR5E = Path(__file__).with_name("ur5e.urdf")


def read_description(options: ArmOptions, folder: Path) -> Description:
    if options.name == "ur5e_gripper" and not (options.urdf or options.mjcf):
        robot = ElementTree.parse(UR5E).getroot()
        robot.extend(ElementTree.parse(UR5E.with_name("gripper.urdf")).getroot())
        return read_urdf(ElementTree.tostring(robot), FileFinder(folder, {}))
    name = options.urdf or options.mjcf or str(UR5E)
    with under(f"robot: {'mjcf' if options.mjcf else 'urdf'}: {name}"):
        path = options.find(name, folder)
        if options.mjcf:
            return read_mjcf(path, options.tool)
        return read_urdf(*options.urdf_text(path))


def read_chain(description: Description, options: ArmOptions) -> Chain:
    with under("robot: joint_limits"):
        description = narrowed(description, options.joint_limits)
    with under("robot"):
        tool = find_tool(description, options.tool)
        attached = [s for part in read_cell(options.attached, "attached").values() for s in part]
        point = Pose(options.tool_offset, options.tool_rpy)
        chain = Chain.of(description, tool, point, attached, options.payload)
    return (
        chain.mounted(Pose(options.mount.position, options.mount.rpy)) if options.mount else chain
    )
