"""What crosses a topic arrives unchanged."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Float64MultiArray

from beag_core.tick import Guidance, Tick
from beag_ros.exchange import Actions, actions_message, read_actions, read_guided_tick, tick_message


def over_the_wire(message):
    """As ROS itself reads and writes it."""
    return serialize_message(deserialize_message(message, Float64MultiArray))


def test_any_node_reads_the_serialised_values_as_a_standard_message():
    message = actions_message(Actions(7, np.array([[0.5, -2.0]]), np.array([1])))
    assert list(deserialize_message(message, Float64MultiArray).data) == [7, 1, 1, 0.5, -2]


@settings(max_examples=30)
@given(st.integers(1, 9), st.integers(1, 40), st.sampled_from([2, 3, 7]), st.integers(0, 2**40))
def test_every_field_keeps_its_bits_and_type(count, width, k, index):
    rng = np.random.default_rng(index)
    position, goal, waypoint = rng.normal(size=(3, count, k))
    goal[0] = np.nan
    episode, progress = rng.integers(0, 4, (2, count))
    observation, cost = rng.normal(size=(count, width)), rng.random(count)
    flags, context = rng.random((4, count)) < 0.5, rng.normal(size=(count, index % 4))
    tick = Tick(index, observation, position, goal, episode, cost, *flags, context)
    guidance = Guidance(waypoint, progress)
    actions = Actions(index, rng.random((count, width), np.float32), progress)

    received = [
        *read_guided_tick(over_the_wire(tick_message(tick, guidance))),
        read_actions(over_the_wire(actions_message(actions))),
    ]
    for sent, got in zip((tick, guidance, actions), received, strict=True):
        for name in sent.__slots__:
            np.testing.assert_array_equal(getattr(got, name), getattr(sent, name), strict=True)
