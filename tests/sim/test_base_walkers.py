"""A base among people who pay it no attention."""

import math
from collections import deque

import numpy as np
import pytest

from beag.bench import base_trials
from beag.bench.base_trials import drive, make_base
from beag_core.tick import Progress, Tick
from beag_robots.obstacles import Box
from beag_robots.wheeled.control.helm import Helm
from beag_robots.wheeled.control.surroundings import Surroundings
from beag_sim.robots.diff_drive import BaseSettings, Scan
from beag_sim.robots.diff_drive.hardships import Hardships
from beag_sim.robots.diff_drive.scanner import SimulatedScanner
from tests.sim.test_base_foresight import ACROSS
from tests.sim.test_base_shield import accepted_settings

STEPS = 10
DOORWAY = [Box(center=(-1, side * 5.5, 0.5), size=(2, 10, 1)) for side in (1, -1)]


def meet(settings, walker, seconds, walls=(), start=0.0, delay=0.0, easing=None):
    """A base charges along x, on wheels that obey `delay` late and with a time constant of
    `easing`. Returns its x and speed, and its gap to the disc at `walker(time)`, at each step."""
    helm, scanner, angles = Helm(settings), SimulatedScanner(walls), settings.scan_angles
    step, easing = settings.period / STEPS, settings.lag if easing is None else easing
    on_the_way, x, speed, rows = deque([0.0] * int(delay / step)), start, 0.0, []
    for tick in range(math.ceil(seconds / settings.period)):
        pose, now = (x, 0, 0), tick * settings.period
        ranges = scanner.ranges(pose, angles, settings.scan_range, np.array([[*walker(now), 0.2]]))
        helm.see(Scan(ranges, angles[0], angles[1] - angles[0], 0, settings.scan_range), pose, now)
        helm.look(pose, (speed, 0), pose)
        command = helm.drive((9, 0))[0]
        for substep in range(1, STEPS + 1):
            on_the_way.append(command)
            speed += (1 - math.exp(-step / max(easing, 1e-9))) * (on_the_way.popleft() - speed)
            x += speed * step
            there = np.array([walker(now + substep * step)]) - (x, 0)
            rows.append((x, speed, settings.outside_body(there)[0] - 0.2))
    return np.transpose(rows)


def test_it_never_moves_into_a_walker():
    figures = base_trials.walker_figures(2)
    assert (figures["success"], figures["moved_into_a_walker"]) == (1, 0)


def test_a_base_that_takes_no_notice_of_motion_does_move_into_walkers(monkeypatch):
    monkeypatch.setattr("beag_robots.wheeled.control.helm.share_near_movers", lambda *_: 1.0)
    base = make_base({}, **ACROSS, episode_steps=60)
    base.hardships = Hardships(walkers=12)
    assert any(body.moved_into for _, body in drive(base, 4, 0, mapped=True))


@pytest.mark.parametrize("seed", range(3))
def test_under_any_setting_it_stands_before_one_who_comes_straight_at_it(seed):
    rng, tops = np.random.default_rng(seed), []
    for _ in range(5):
        settings = accepted_settings(rng)
        far, pace = settings.extent + rng.uniform(3, 9), rng.uniform(0.6, 1)
        delay = rng.choice([0, 1, rng.random()]) * settings.latency
        wheels = {"delay": delay, "easing": settings.latency - delay}
        _, speeds, gaps = meet(
            settings, lambda t, far=far, pace=pace: (far - pace * t, 0), far / pace, **wheels
        )
        assert speeds[gaps < 0].max() < 0.01, settings
        tops.append(speeds.max())
    assert np.median(tops) > 0.1


@pytest.mark.parametrize("arrives", np.arange(4.6, 6.2, 0.3))
def test_one_who_brushes_the_wall_beside_a_door_is_not_taken_for_the_wall(arrives):
    settings = BaseSettings()
    _, speeds, gaps = meet(settings, lambda t: (0.22, 0.8 * (t - arrives)), 7, DOORWAY, -1.5)
    assert speeds[gaps < 0].max(initial=0) < 0.01


def test_a_wall_does_not_seem_to_move_when_someone_walks_along_it():
    settings, scanner = BaseSettings(), SimulatedScanner(DOORWAY)
    around, angles, counts = Surroundings(settings), settings.scan_angles, []
    for tick in range(25):
        disc = np.array([[0.25, 1 + 0.16 * tick, 0.2]])
        ranges = scanner.ranges((1.2, 3, 0), angles, 8, disc)
        around.see(Scan(ranges, angles[0], angles[1] - angles[0], 0, 8), (1.2, 3, 0), 0.2 * tick)
        on_it = np.hypot(*(around.movers - disc[0, :2]).T) < 0.21
        counts.append((on_it.sum(), (~on_it).sum()))
    found, mistaken = np.transpose(counts[3:])
    assert found.min() > 10 and np.median(mistaken) == 0  # but for what it has just uncovered


@pytest.mark.parametrize("cause", ["nothing", "a crate", "a walker", "its setting"])
def test_it_slows_at_a_blind_corner_only_if_people_are_about(cause):
    def thing(time):
        if cause == "a walker":
            return (3, 0.4 * time - 0.3)
        return (3, 0) if cause == "a crate" and time > 0.5 else (50, 0)

    settings = BaseSettings(expects_people=cause == "its setting")
    xs, speeds, _ = meet(settings, thing, 7, DOORWAY, -1.5)
    slowest = speeds[(xs > -0.5) & (xs < 0)].min()
    assert 0.05 < slowest < 0.2 if cause in ("a walker", "its setting") else slowest > 0.29


def test_it_still_gives_way_to_one_who_has_just_passed_behind_its_scanner():
    def walker(time):  # along its left side, and then to stand behind it
        return (max(0.8 - time, -0.7), 0.55 if time < 1.5 else max(2.05 - time, 0))

    _, speeds, _ = meet(BaseSettings(scan_angle=4.712), walker, 6)
    assert speeds[10 * STEPS : 20 * STEPS].max() < 0.01 < 0.25 < speeds[-1]


@pytest.mark.parametrize("walks", [False, True])
def test_a_far_goal_is_unreachable_for_a_crate_but_not_for_a_passer_by(walks):
    base = make_base({}, goal_box={"low": [-1, -2], "high": [7, 2]}, start=[0, 0, 0])
    planner, angles = base_trials.blank_planner(base, mapped=True), base.settings.scan_angles
    helm, said = base.make_helm(), []
    for tick in range(30):
        now = 0.2 * tick
        disc = [6, 0.5 * (now - 3) if walks else 0 if tick >= 10 else 50, 0.2]
        ranges = base.scanner.ranges((0, 0, 0), angles, 8, np.array([disc], float))
        helm.see(Scan(ranges, angles[0], angles[1] - angles[0], 0, 8), (0, 0, 0), now)
        seen = Tick.of([0, 0], [5.9, 0], context=helm.context)
        seen.paused[:] = True
        said.append(planner.step(seen).progress[0])
    assert (Progress.UNREACHABLE in said[:15]) == (Progress.UNREACHABLE in said) == (not walks)
