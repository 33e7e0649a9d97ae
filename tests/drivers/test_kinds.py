"""A launch asks a robot's kind what it needs, and knows no kind by name."""

import os
import socket

import pytest

from beag.launching.lineup import make_lineup
from beag_core.errors import InputError
from beag_robots import kinds
from beag_robots.wheeled.kind import BaseKind


class BrakingCart(BaseKind):
    """A third kind, whose driver stops by itself."""

    guard = None
    learns_on_the_job = False


def parameters_by_node(run, *words):
    with socket.socket(socket.AF_UNIX) as claim:
        words = [f"run:={run.path}", "namespace:=kinds", *words]
        lineup = make_lineup("deploy", words, claim, os.getpid())
    return {process.name: process.parameters for process in lineup.processes}


def test_a_third_kind_decides_its_own_nodes(base_run, monkeypatch):
    base = parameters_by_node(base_run)
    assert "guard" in base and "learning:=true" in base["planner"]
    monkeypatch.setattr(kinds, "KINDS", {"cart": f"{__name__}:BrakingCart"} | kinds.KINDS)
    cart = parameters_by_node(base_run)
    assert set(cart) == set(base) - {"guard"} and "learning:=false" in cart["planner"]


def test_the_guard_gets_the_bridges_choices_and_no_others(base_run, tmp_path):
    (file := tmp_path / "params.yaml").write_text("bridge: {ros__parameters: {stamped: true}}")
    assert "stamped:=true" in parameters_by_node(base_run, f"params_file:={file}")["guard"]
    file.write_text("guard: {ros__parameters: {stamped: true}}")
    with pytest.raises(InputError, match="guard: the launch sets stamped"):
        parameters_by_node(base_run, f"params_file:={file}")


def test_a_node_that_is_left_out_is_not_waited_for(base_run):
    nodes = parameters_by_node(base_run, "without:=policy, display")
    assert set(nodes) == {"bridge", "planner", "guard"}
    assert 'peers:=["guard", "planner"]' in nodes["bridge"]
    with pytest.raises(InputError, match="Did you mean 'policy'"):
        parameters_by_node(base_run, "without:=polcy")
