"""Loading the rules that `planner.rules` names."""

from beag_core.errors import InputError, under
from beag_core.user_code import import_class
from beag_planner.rules import Rules
from beag_planner.settings import PlannerSettings


def make_rules(settings: PlannerSettings) -> Rules:
    if settings.rules is None:
        if settings.rule_options:
            raise InputError("planner.rule_options: these need planner.rules, which is unset")
        return Rules(settings)
    with under("planner.rules"):
        own = import_class(settings.rules, Rules)
    return own(settings)
