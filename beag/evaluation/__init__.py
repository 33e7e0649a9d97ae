"""Judging a saved policy and grid on whole episodes."""

from beag.evaluation.evaluator import PASS_RATE, Evaluator, Moment, deciding_failures
from beag.evaluation.judging import figures, rates
from beag_sim.episode import Episode

__all__ = ["PASS_RATE", "Episode", "Evaluator", "Moment", "deciding_failures", "figures", "rates"]
