"""Loading the rules that `planner.rules` names."""

from beag_core.errors import InputError, under, unknown
from beag_core.user_code import import_file, split_reference
from beag_planner.rules import Rules
from beag_planner.settings import PlannerSettings


def make_rules(settings: PlannerSettings) -> Rules:
    if settings.rules is None:
        if settings.rule_options:
            raise InputError("planner.rule_options: these need planner.rules, which is unset")
        return Rules(settings)
    file, name = split_reference(settings.rules)
    with under("planner.rules"):
        defined = vars(import_file(file))
    classes = {
        key: value
        for key, value in defined.items()
        if isinstance(value, type) and issubclass(value, Rules) and value is not Rules
    }
    if name not in classes:
        raise InputError(f"planner.rules: {file}: {unknown('subclass of Rules', name, classes)}")
    return classes[name](settings)
