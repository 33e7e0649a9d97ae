"""A hostile driver among thin posts and sharp corners, under random settings that are accepted.

The wheels here are the test's own, and MuJoCo judges contact.
"""

import math
from collections import deque

import mujoco
import numpy as np
import pytest
from pydantic import ValidationError

from beag_robots.obstacles import Box, Cylinder
from beag_robots.wheeled.control.helm import Helm
from beag_robots.wheeled.footprint import triangles
from beag_sim.robots.diff_drive import BaseSettings, Scan
from beag_sim.robots.diff_drive.chassis import Chassis, build_model
from beag_sim.robots.diff_drive.scanner import SimulatedScanner

JACKAL = [[0.254, 0.215], [-0.254, 0.215], [-0.254, -0.215], [0.254, -0.215]]
SUBSTEPS = 8


def accepted_settings(rng):
    def between(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    while True:
        size = between(0.04, 0.8)
        angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(3, 9)))
        corners = size * rng.uniform(0.4, 1, len(angles)) * np.exp(1j * angles)
        polygon = np.column_stack([corners.real, corners.imag]).tolist()
        options = {"footprint": polygon} if rng.random() < 0.6 else {"radius": size}
        options |= {
            "margin": 0.02 if rng.random() < 0.6 else between(0.02, 0.2),
            "max_speed": between(0.3, 3),
            "max_turn_rate": between(0.5, 6),
            "max_acceleration": between(0.2, 10),
            "max_turn_acceleration": between(0.5, 30),
            "period": between(0.04, 0.5),
            "latency": 0.0 if rng.random() < 0.2 else between(0.03, 1),
            "scan_angle": float(rng.choice([3.15, 4.712, 2 * np.pi])),
            "scan_beams": round(between(60, 2_000)) if rng.random() < 0.5 else None,
            "scan_range": between(1, 30),
        }
        try:
            return BaseSettings(**options)
        except ValidationError:
            continue


def clutter(settings, rng):
    """Posts and blades as thin as the shield is said to see, and crates, inside four walls."""
    side, thin = 10 * settings.clearance + 1, 1.01 * settings.thinnest
    solids = [
        Box(center=(x, y, 0.5), size=(0.1 if x else 2 * side, 0.1 if y else 2 * side, 1))
        for x, y in [(side, 0), (-side, 0), (0, side), (0, -side)]
    ]
    for x, y in rng.uniform(-side, side, (60, 2)):
        length = rng.uniform(thin, side / 4)
        if math.hypot(x, y) > settings.clearance + length:
            box = {"center": (x, y, 0.5), "rpy": (0, 0, rng.uniform(0, np.pi))}
            post = Cylinder(center=(x, y, 0.5), radius=thin / 2, height=1)
            blade, crate = (Box(size=(length, width, 1), **box) for width in (thin, length))
            solids.append([post, post, blade, crate][rng.integers(4)])
    return solids


def drive_hostile(settings, rng, ticks):
    """The metres driven. It aims at the nearest thing, spins, and weaves, all flat out."""
    solids = clutter(settings, rng)
    base, helm = Chassis(build_model(solids, settings), SimulatedScanner(solids)), Helm(settings)
    angles, step = settings.scan_angles, settings.period / SUBSTEPS
    late = rng.choice([0, 1, rng.random()]) * settings.latency
    delay = math.floor(rng.choice([0, 1, rng.random()]) * late / step)
    closing = 1 - math.exp(-step / max(late - delay * step, 1e-9))
    on_the_way, wheels = deque([np.zeros(2)] * delay), np.zeros(2)
    pose, metres, action, mood = np.zeros(3), 0.0, (0, 0), 0
    changes = np.array([settings.max_acceleration, settings.max_turn_acceleration])
    for tick in range(ticks):
        base.place(pose)
        ranges = base.ranges(angles, settings.scan_range)
        scan = Scan.from_laser(ranges, angles[0], angles[1] - angles[0], 0, settings.scan_range)
        helm.see(scan, pose, tick * settings.period)
        helm.look(pose, wheels, pose)
        if rng.random() < settings.period:
            mood, action = rng.integers(5), (9, rng.uniform(-1, 1) * settings.max_turn_rate)
        aims = [angles[ranges.argmin()], angles[np.minimum(ranges, 99).argmax()]]
        actions = [action, (9, 3 * aims[0]), (9, 3 * aims[1]), (9, 0), (0, 9 * action[1])]
        before, command = helm.command, helm.drive(actions[mood])
        assert np.all(np.abs(command - before) <= changes * settings.period + 1e-9)
        assert np.all(np.abs(command) <= (settings.max_speed, settings.max_turn_rate))
        for _ in range(SUBSTEPS):
            on_the_way.append(command)
            wheels = wheels + closing * (on_the_way.popleft() - wheels)
            forward, turn = wheels * step
            heading = pose[2] + turn / 2
            pose = np.add(pose, (forward * math.cos(heading), forward * math.sin(heading), turn))
            base.data.qpos, metres = pose, metres + abs(forward)
            mujoco.mj_kinematics(base.model, base.data)
            mujoco.mj_collision(base.model, base.data)
            assert not base.data.ncon, f"contact at tick {tick} with {settings!r}"
    return metres


@pytest.mark.parametrize("seed", range(3))
def test_no_accepted_setting_lets_a_hostile_driver_touch_anything(seed):
    rng = np.random.default_rng(seed)
    assert sum(drive_hostile(accepted_settings(rng), rng, 200) for _ in range(8)) > 20


@pytest.mark.parametrize("body", [{}, {"footprint": JACKAL, "scan_angle": 4.712}])
def test_the_least_margin_at_two_metres_a_second(body):
    limits = {"max_speed": 2, "max_acceleration": 10, "period": 0.1, "latency": 0.1}
    settings, rng = BaseSettings(margin=0.02, **limits, **body), np.random.default_rng(0)
    assert sum(drive_hostile(settings, rng, 200) for _ in range(4)) > 8


def test_it_slows_beside_a_wall():
    settings, speeds = BaseSettings(max_speed=1, max_acceleration=10), []
    angles = settings.scan_angles
    for gap in (0.06, 0.2, 0.5):
        wall = Box(center=(0, 0.18 + gap + 0.05, 0.5), size=(20, 0.1, 1))
        helm, ranges = Helm(settings), SimulatedScanner([wall]).ranges((0, 0, 0), angles, 8)
        helm.see(Scan.from_laser(ranges, angles[0], angles[1] - angles[0], 0, 8), (0, 0, 0), 0)
        helm.look((0, 0, 0), (0, 0), (0, 0, 0))
        speeds.append(helm.drive((1, 0))[0])
    assert speeds == pytest.approx([0.06 / 0.4, 0.2 / 0.4, 1], abs=0.002)


def test_triangles_fill_a_concave_footprint_exactly():
    notched = [[3, -2], [3, -1], [1, -1], [1, 1], [3, 1], [3, 2], [0, 2], [-1, 2], [-1, -2]]
    for corners in (notched, notched[::-1], [*notched, notched[0]]):
        body = BaseSettings(footprint=np.multiply(corners, 0.1).tolist()).body
        parts = triangles(body.corners)
        assert np.linalg.det(parts[:, 1:] - parts[:, :1]).sum() / 2 == pytest.approx(0.12)
        assert (body.outside(parts.mean(axis=1)) < 0).all()
