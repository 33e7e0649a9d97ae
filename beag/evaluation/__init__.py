"""Judging a saved policy and grid on whole episodes."""

from beag.evaluation.evaluator import PASS_RATE, Episode, Evaluator, Moment, figures

__all__ = ["PASS_RATE", "Episode", "Evaluator", "Moment", "figures"]
