"""The sweep file, and the list of runs that it stands for."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from beag_core.settings import Settings, merge, nest, validate
from beag_core.yaml_io import load_yaml

MAX_RUNS = 2_000

# Settings that the file's own keys decide, and the key to use instead.
_RESERVED = {
    "seed": "seeds",
    "method": "methods",
    "agent": "methods",
    "task": "tasks",
    "steps": "steps",
    "train.steps": "steps",
}


@dataclass(frozen=True)
class Trial:
    """One row of the results."""

    task: str
    method: str
    seed: int
    steps: int | None
    varied: dict[str, Any]  # the variant's name, if any, then each setting under `vary`
    settings: dict[str, Any]  # nested


class SweepFile(Settings):
    description: str = ""
    """Shown at the top of the report."""
    tasks: list[str] = Field(min_length=1)
    """Built-in tasks, task files, or `escape_room:GRAPH`."""
    methods: list[str] = Field(["beag"], min_length=1)
    """Methods or, for EscapeRoom, agents."""
    seeds: list[NonNegativeInt] = Field(min_length=1)
    """Every combination runs once with each."""
    steps: PositiveInt | dict[str, PositiveInt] | None = None
    """The budget of every run, or one per task. Unset: stop by rule, under the task's cap."""
    set: dict[str, Any] = {}
    """Settings for every run."""
    variants: dict[str, dict[str, Any]] = {}
    """Named groups of settings, for what must change together."""
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    """Values to try for each setting, in every combination."""
    maps: list[Literal["grid", "attempts", "coverage"]] = []
    """Maps to draw in the report, for each variant."""

    @field_validator("set", "vary", "variants", mode="before")
    @classmethod
    def _may_be_empty(cls, group: Any) -> Any:
        return {} if group is None else group

    @field_validator("variants", mode="before")
    @classmethod
    def _plain_variant(cls, variants: Any) -> Any:
        """A name with nothing after it changes nothing."""
        if not isinstance(variants, dict):
            return variants
        return {name: {} if group is None else group for name, group in variants.items()}

    @field_validator("tasks", "methods", "seeds")
    @classmethod
    def _listed_once(cls, items: list[Any]) -> list[Any]:
        if len(dict.fromkeys(items)) < len(items):
            raise ValueError("an entry is repeated, and would count twice; list each once")
        return items

    @model_validator(mode="after")
    def _consistent(self) -> "SweepFile":
        lists = (self.tasks, self.methods, self.seeds, self.variants or [None], *self.vary.values())
        if (runs := math.prod(len(items) for items in lists)) > MAX_RUNS:
            raise ValueError(f"{runs:,} runs are past the limit of {MAX_RUNS:,}; split the sweep")
        if isinstance(self.steps, dict) and sorted(self.steps) != sorted(self.tasks):
            raise ValueError(f"steps: give one number, or one for each of {', '.join(self.tasks)}")
        for key, values in self.vary.items():
            if any(values.count(value) > 1 for value in values):
                raise ValueError(f"vary: {key}: a value is repeated; list each once")
        groups = [_flat(group) for group in (self.set, *self.variants.values())]
        for key, count in (item for group in groups for item in Counter(group).items()):
            if count > 1:
                raise ValueError(f"{key} is given twice; keep one")
        fixed = [key for group in groups for key in group]
        varied = [
            key for name in self.vary for value in self.vary[name] for key in _flat({name: value})
        ]
        for key in fixed + varied:
            if key in _RESERVED:
                raise ValueError(f"{key}: choose it with the sweep's own '{_RESERVED[key]}' key")
            if key in fixed and key in varied:
                raise ValueError(f"{key} is under vary and also under set or variants; keep one")
        return self

    def trials(self) -> list[Trial]:
        """Seed by seed, so that a sweep stopped early has compared everything equally often."""
        variants = [({"variant": name}, group) for name, group in self.variants.items()]
        trials = []
        for seed, task, method, (label, group), *values in itertools.product(
            self.seeds, self.tasks, self.methods, variants or [({}, {})], *self.vary.values()
        ):
            varied = dict(zip(self.vary, values, strict=True))
            layers = [nest(*item) for layer in (self.set, group, varied) for item in layer.items()]
            steps = self.steps[task] if isinstance(self.steps, dict) else self.steps
            trials.append(Trial(task, method, seed, steps, label | varied, merge(*layers)))
        return trials


def load_sweep(path: Path) -> SweepFile:
    return validate(SweepFile, load_yaml(path), str(path))


def _flat(settings: dict[str, Any]) -> list[str]:
    """The dotted key of every value, however the nesting was written."""
    return [
        f"{key}{rest}"
        for key, value in settings.items()
        for rest in ([f".{leaf}" for leaf in _flat(value)] if isinstance(value, dict) else [""])
    ]
