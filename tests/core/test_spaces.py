"""Each space against answers worked out another way."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from beag_core.spaces import PlanarPoses, Postures, Space, ToolPoses


def test_a_point_is_reached_within_a_ball_and_nan_never():
    places = [[0.3, 0.39], [0.4, 0.4], [np.nan, 0]]
    assert Space(0.5).reached(places, [0, 0]).tolist() == [True, False, False]
    assert Space(0.5).distance([1, 1], [4, 5]) == 5


def test_only_continuous_joints_take_the_short_way_and_every_joint_must_arrive():
    space = Postures(continuous=(1,))
    assert space.difference([3, 3], [-3, -3]) == pytest.approx([-6, math.tau - 6])
    places = [[0.009, 2 * math.tau - 0.009], [0.011, 0], [math.tau, 0], [np.nan, 0]]
    assert space.reached(places, [0, 0]).tolist() == [True, False, False, False]


def test_a_planar_pose_needs_both_its_place_and_its_heading():
    places = [[0.03, 0.03, -3.12], [0.04, 0.04, 3.12], [0, 0, 3.06]]
    assert PlanarPoses().reached(places, [0, 0, 3.12]).tolist() == [True, False, False]


def test_tool_poses_differ_by_scipys_rotation_vector_whatever_the_quaternions_sign():
    rng = np.random.default_rng(0)
    before, after = (Rotation.from_quat(rng.normal(size=(200, 4))) for _ in range(2))
    start, end = (np.hstack([rng.random((200, 3)), turn.as_quat()]) for turn in (before, after))
    expected = np.hstack([end[:, :3] - start[:, :3], (after * before.inv()).as_rotvec()])
    np.testing.assert_allclose(ToolPoses().difference(start, end), expected, atol=1e-9)
    assert ToolPoses().reached(start, start * [1, 1, 1, -1, -1, -1, -1]).all()
    tilted = [
        [0.004, 0, 0, math.sin(angle / 2), 0, 0, math.cos(angle / 2)] for angle in (0.019, 0.021)
    ]
    assert ToolPoses().reached(tilted, [0, 0, 0, 0, 0, 0, 1]).tolist() == [True, False]
