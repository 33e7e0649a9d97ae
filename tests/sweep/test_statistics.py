import numpy as np
import pytest
from scipy import stats

from beag.run.folder import RunFolder
from beag.sweep.file import Trial
from beag.sweep.maps import attempted, impossible
from beag.sweep.report import table
from beag.sweep.results import Result
from beag.sweep.statistics import bootstrap, groups_by_task
from beag_sim.robots import load_robot


def test_the_interval_agrees_with_scipy():
    values = np.random.default_rng(1).exponential(size=30)
    theirs = stats.bootstrap([values], np.mean, method="percentile", random_state=2)
    assert bootstrap(values) == pytest.approx(
        [values.mean(), *theirs.confidence_interval], abs=0.05
    )


@pytest.fixture
def group(tmp_path):
    """Evaluations every 10 steps; None is a run that crashed."""

    def make(*curves):
        results = []
        for seed, curve in enumerate(curves):
            (tmp_path / str(seed)).mkdir(exist_ok=True)
            run = RunFolder(tmp_path / str(seed))
            if curve:
                rows = [{"steps": 10 * n, "success": rate} for n, rate in enumerate(curve, 1)]
                passed = next((row["steps"] for row in rows if row["success"] >= 0.8), None)
                run.save_metrics(rows)
                ending = {"finished": True, "steps_to_80": passed, "episodes": 10 + seed}
                run.save_summary(rows[-1] | ending)
            results.append(Result(Trial("maze", "beag", seed, None, {}, {}), run))
        return groups_by_task(results)["maze"][0]

    return make


def test_nulls_and_crashes_count_as_never(group):
    [row] = table([group([1, 1], [0, 1], [0, 0], None)])
    assert (row["finished"], row["reached 80%"]) == ("3 of 4", "2 of 4")
    assert row["median steps to 80%"] == "never (seeds: 10; 20; never; never)"
    assert row["episodes a seed"] == "10 to 12"
    assert row["success"] == "0.67 (seeds: 1.00; 1.00; 0.00)"
    assert row["mean over training"] == "0.50 (seeds: 1.00; 0.50; 0.00)"


def test_only_five_seeds_that_differ_give_an_interval(group):
    assert table([group([1], [1])])[0]["success"] == "1.00 (each of 2 seeds)"
    assert table([group([1], [1], [1], [1], [0])])[0]["success"] == "0.80 [0.40, 1.00]"


def test_a_run_that_stopped_by_rule_keeps_its_last_rate(group):
    steps, rates = group([0.5, 1], [0, 0, 0.2]).curves("success", 40)
    assert steps.tolist() == [10, 20, 30, 40]
    assert rates.tolist() == [[0.5, 1, 1, 1], [0, 0, 0.2, 0.2]]


def test_attempts_in_the_u_mazes_wall_are_told_from_the_rest():
    nodes = np.array([[0.0, 0], [0, 8], [16, 8]])
    points = attempted({"position": nodes, "attempts": np.array([1, 2, 1])})
    assert impossible(load_robot("ant_u"), points).tolist() == [False, True, True, False]
