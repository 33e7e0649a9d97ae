"""The rehearsal as a judge: it must draw every fault, and fail where one is mishandled."""

from itertools import islice
from unittest.mock import Mock

import numpy as np
import pytest

from beag.ros.interruptions import Interrupter, deck
from beag.ros.rehearsal import rehearsal
from beag.run.deployment import Choices, Deployment
from beag_core.goal_owner import DISARMED
from beag_ros.goals.remote import Outcome
from beag_sim.drivers.base_habits import BASE_FAULTS
from tests.drivers.session import LENIENT, PATIENCE


def test_no_fault_comes_twice_before_each_has_come_once():
    drawn = list(islice(deck(BASE_FAULTS, np.random.default_rng(0)), 2 * len(BASE_FAULTS)))
    first, second = drawn[: len(BASE_FAULTS)], drawn[len(BASE_FAULTS) :]
    assert sorted(first) == sorted(second) == sorted(BASE_FAULTS)
    assert first != second


@pytest.mark.parametrize(
    ("state", "reason", "verdict"),
    [
        ("cancelled", "by its client", "handled"),
        ("faulted", "planner and policy gave no answer within 0.09 s", "the goal ended first"),
        ("refused", DISARMED, "the goal ended first"),
        ("faulted", "something else moved the arm", "MISHANDLED"),
    ],
)
def test_a_hold_for_a_late_node_is_listed_and_proves_nothing(base_run, state, reason, verdict):
    launch = Mock(**{"why_disarmed.return_value": "the bridge ran 0.20 s late"})
    launch.record.return_value = {"contacts": 0, "commands": 0, "position": [0, 0]}
    launch.remote.goto.return_value = Outcome(1, state, reason, 1.0)
    deployment = Deployment.of(base_run, Choices(), simulated=True, robot=base_run.robot)
    interrupter = Interrupter(launch, deployment, np.random.default_rng(0))
    assert verdict in interrupter.interrupt([1, 0], "client's timeout")
    assert len(interrupter.holds) == sum(interrupter.outrun.values()) == ("first" in verdict)


def test_a_handled_fault_is_counted_and_one_that_stops_nothing_is_reported(base_run, monkeypatch):
    deployment = Deployment.of(base_run, Choices(), simulated=True, robot=base_run.robot)
    monkeypatch.setitem(BASE_FAULTS, "harmless", ({"disturb": True}, {}))
    monkeypatch.setattr(
        deployment.kind, "seconds_to_notice", lambda name, *_: name == "harmless" or PATIENCE
    )
    arguments = [f"{key}:={value}" for key, value in LENIENT.items()]
    with rehearsal(base_run.path, arguments) as launch:
        launch.enable()
        interrupter = Interrupter(launch, deployment, np.random.default_rng(0))
        interrupter._leeway = 0  # which would otherwise be as slack as the watchdogs
        for name in ("stamps ahead", "harmless"):
            interrupter.interrupt([4.5, 0.0], name)
    figures = interrupter.figures()
    assert figures["faults_caused"] == {"harmless": 1, "stamps ahead": 1}
    assert figures["faults_missed"] == ["harmless: the goal went on"]
