"""The rehearsal as a judge: it must draw every fault, and fail where one is mishandled."""

from itertools import islice

import numpy as np

from beag.ros.interruptions import Interrupter, deck
from beag.ros.rehearsal import rehearsal
from beag.run.deployment import Choices, Deployment
from beag_sim.drivers.base_habits import BASE_FAULTS
from tests.drivers.session import LENIENT, PATIENCE


def test_no_fault_comes_twice_before_each_has_come_once():
    drawn = list(islice(deck(BASE_FAULTS, np.random.default_rng(0)), 2 * len(BASE_FAULTS)))
    first, second = drawn[: len(BASE_FAULTS)], drawn[len(BASE_FAULTS) :]
    assert sorted(first) == sorted(second) == sorted(BASE_FAULTS)
    assert first != second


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
