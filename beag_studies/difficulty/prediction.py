"""How well a measure of difficulty predicts the steps that training takes."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

MIN_TASKS = 3


def predictive_power(measures: Sequence[float], steps: Sequence[float]) -> dict[str, float | None]:
    """Compare a measure with `steps`, one of each per task; infinite steps never passed.

    `spearman` ranks all tasks, those last. The others fit a power law to the tasks that passed:
    `log_pearson` is its correlation, and `error_factor` is how far off it typically is (the
    geometric mean) on a task left out of the fit. None where the data say nothing.
    """
    x, y = np.array(measures, float), np.array(steps, float)
    power: dict[str, float | None] = dict.fromkeys(["spearman", "log_pearson", "error_factor"])
    if _varied(x, y):
        power["spearman"] = float(stats.spearmanr(x, y).statistic)
    passed = np.isfinite(y) & (x > 0) & (y > 0)
    x, y = np.log(x[passed]), np.log(y[passed])
    if _varied(x, y):
        power["log_pearson"] = float(stats.pearsonr(x, y).statistic)
    if len(set(x)) >= MIN_TASKS:
        fits = [np.polyfit(np.delete(x, out), np.delete(y, out), 1) for out in range(len(x))]
        predicted = [np.polyval(fit, at) for fit, at in zip(fits, x, strict=True)]
        power["error_factor"] = float(np.exp(np.abs(predicted - y).mean()))
    return power


def _varied(x: np.ndarray, y: np.ndarray) -> bool:
    return len(x) >= MIN_TASKS and len(set(x)) > 1 and len(set(y)) > 1
