"""Reading a ROS parameter file strictly. ROS itself ignores a wrong node name or key in silence."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from beag_core.errors import InputError, unknown
from beag_core.settings import Settings, merge, nest
from beag_core.yaml_io import load_yaml

SIM_TIME = "use_sim_time"
_PARAMETERS = "ros__parameters"
_MAX_DEPTH = 16


def read_params_file(
    path: Path, namespace: str, nodes: Mapping[str, type[Settings]]
) -> dict[str, dict[str, Any]]:
    """Each node's nested values. A node's own name outranks a wildcard.

    As in Nav2, a name with no namespace means the node in the launch's namespace.
    """
    given: dict[tuple[bool, str, str], Any] = {}
    for pattern, parameters in _sections(load_yaml(path), "", path):
        addressed = [name for name in nodes if _matches(pattern, namespace, name)]
        if not addressed:
            problem = unknown("node", pattern, [f"/**/{name}" for name in nodes])
            raise InputError(f"{path}: in namespace '{namespace or '/'}', {problem}")
        known = {name: {*nodes[name].model_fields, SIM_TIME} for name in addressed}
        for key, value in _leaves(parameters, "", path):
            field = key.partition(".")[0]
            if not (takers := [name for name in addressed if field in known[name]]):
                problem = unknown("key", field, set().union(*known.values()))
                raise InputError(f"{path}: {pattern}: {problem}")
            for name in takers:
                if (place := (not pattern.endswith("*"), name, key)) in given:
                    raise InputError(f"{path}: duplicate key '{key}' for {name}; keep one")
                given[place] = value
    return merge(*({name: nest(key, given[own, name, key])} for own, name, key in sorted(given)))


def _sections(content: Any, pattern: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Node names, which may be nested under their namespaces, with their parameters."""
    if get_close_matches(name := pattern.rpartition("/")[2], [_PARAMETERS], cutoff=0.8):
        raise InputError(f"{path}: {pattern}: {unknown('key', name, [_PARAMETERS])}")
    if not isinstance(content, dict) or (pattern and not content):
        raise InputError(
            f"{path}: {pattern}: write a node's name, then '{_PARAMETERS}:', then keys"
        )
    if pattern.count("/") > _MAX_DEPTH:
        raise InputError(f"{path}: {pattern[:60]}: deeper than the limit of {_MAX_DEPTH} names")
    for key, below in content.items():
        if key != _PARAMETERS:
            yield from _sections(below, f"{pattern}/{str(key).strip('/')}", path)
        elif pattern and isinstance(below or {}, dict):
            yield pattern, below or {}
        else:
            raise InputError(f"{path}: '{_PARAMETERS}' goes under a node's name, and holds keys")


def _leaves(content: dict[str, Any], prefix: str, path: Path) -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if (name := f"{prefix}{key}").count(".") > _MAX_DEPTH:
            raise InputError(f"{path}: {name[:60]}: deeper than the limit of {_MAX_DEPTH} names")
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{name}.", path)
        else:
            yield name, value


def _matches(pattern: str, namespace: str, name: str) -> bool:
    """In a pattern `*` stands for one name, and `**` for any number of them."""
    names = f"{namespace}/{name}".split("/")[1:]
    used = {0}  # each count of leading names that the pattern so far can stand for
    for part in pattern.split("/")[1:]:
        if part == "**":
            used = {more for count in used for more in range(count, len(names) + 1)}
        else:
            used = {n + 1 for n in used if n < len(names) and part in ("*", names[n])}
    return len(names) in used or pattern == f"/{name}"
