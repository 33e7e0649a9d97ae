"""Comparing the trained arm with a profile and with the driver's `robot_description`."""

from dataclasses import dataclass

import numpy as np

from beag_core.errors import InputError
from beag_robots.arm.setup import ArmSetup
from beag_robots.description.tree import Description, transformed
from beag_robots.description.urdf import read_urdf
from beag_robots.piloting.machine import Finding
from beag_robots.piloting.profile import ArmProfile

_POSES = 24
_SUBJECT = "robot_description"


def driver_names(arm: ArmSetup, profile: ArmProfile) -> dict[str, str]:
    """The driver's name for each joint, and for the root and tool links.

    A run trained on a description that already has the prefix keeps its names.
    """
    prefixed = all(name.startswith(profile.prefix) for name in arm.joints)
    ours = [*arm.description.joints, arm.description.root, arm.rig.chain.tool]
    return {name: name if prefixed else profile.prefix + name for name in ours}


def controller_joints(arm: ArmSetup, profile: ArmProfile) -> list[str]:
    """The driver's names in the controller's order. Refuses a profile for another arm."""
    names = driver_names(arm, profile)
    ours = [names[joint] for joint in arm.joints]
    theirs = [profile.prefix + joint for joint in profile.joints] if profile.joints else ours
    if sorted(ours) != sorted(theirs):
        raise InputError(
            f"profile: joints: the policy moves {', '.join(ours)}, but the profile has "
            f"{', '.join(theirs)}. Choose another profile or prefix. A gripper needs a "
            "controller of its own"
        )
    return theirs


@dataclass(frozen=True)
class Match:
    """What a `robot_description` turned out to be."""

    urdf: str
    findings: list[Finding]
    live: Description | None = None
    arm: ArmSetup | None = None
    """On the live axes and within the tighter limits. None for a mismatch."""


def match(arm: ArmSetup, profile: ArmProfile, urdf: str) -> Match:
    names = driver_names(arm, profile)
    try:
        live = read_urdf(urdf)
        tools = _compare_tools(arm, live, names, profile.tool_tolerance)
        if not tools.ok:
            return Match(urdf, [tools])
        calibrated = arm.calibrated(live, names)
    except InputError as error:
        return Match(urdf, [Finding(_SUBJECT, False, str(error))])
    return Match(urdf, [tools, _compare_limits(arm, calibrated)], live, calibrated)


def _compare_tools(
    arm: ArmSetup, live: Description, names: dict[str, str], tolerance: float
) -> Finding:
    """Points round the tool link count too, or a last joint that turns the other way would pass."""
    chain = arm.rig.chain
    joints, tool = [names[joint] for joint in arm.joints], names[chain.tool]
    if tool not in live.links:
        raise InputError(f"the run's tool is '{tool}', but the driver has {', '.join(live.links)}")
    moving = [link.joint.name for link in live.path(tool) if link.joint]
    if not set(joints) <= set(live.joints):
        raise InputError(
            f"the run moves {', '.join(joints)}, but the driver has {', '.join(moving)}"
        )
    probes = np.vstack([np.zeros(3), 0.1 * arm.rig.reach * np.eye(3)])
    worst = (-1.0, probes[0], probes[0], arm.home)
    for q in [arm.home, *chain.sample(np.random.default_rng(0), _POSES)]:
        ours = arm.description.frames(dict(zip(arm.joints, q, strict=True)))[chain.tool]
        frames = live.frames(dict(zip(joints, q, strict=True)))
        root = frames.get(names[arm.description.root], np.eye(4))
        here, there = (
            transformed(pose, probes) for pose in (ours, np.linalg.inv(root) @ frames[tool])
        )
        gaps = np.linalg.norm(here - there, axis=1)
        if gaps.max() > worst[0]:
            worst = (gaps.max(), here[gaps.argmax()], there[gaps.argmax()], q)
    gap, here, there, q = worst
    text = f"tool positions differ by up to {1000 * gap:.1f} mm; {1000 * tolerance:g} mm is allowed"
    if gap > tolerance:
        text += (
            f". At joints {q.round(2).tolist()} the run has {here.round(4).tolist()} and the "
            f"driver {there.round(4).tolist()}. Train on the driver's description"
        )
    return Finding(_SUBJECT, bool(gap <= tolerance), text)


def _compare_limits(arm: ArmSetup, calibrated: ArmSetup) -> Finding:
    ours, both = arm.rig.chain, calibrated.rig.chain
    tighter = (both.low > ours.low + 1e-3) | (both.high < ours.high - 1e-3)
    tighter |= calibrated.limits.speed < arm.limits.speed
    changes = [
        f"{ours.names[joint]} {both.low[joint]:.3f} to {both.high[joint]:.3f} at "
        f"{calibrated.limits.speed[joint]:.2f}/s (trained {ours.low[joint]:.3f} to "
        f"{ours.high[joint]:.3f} at {arm.limits.speed[joint]:.2f}/s)"
        for joint in np.flatnonzero(tighter)
    ]
    text = (
        f"using the driver's tighter {', '.join(changes)}"
        if changes
        else "the driver has none tighter than the run's"
    )
    return Finding("limits", True, text)
