"""Typed settings: the base class, layering, and errors that name the key."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from beag_core.errors import InputError, unknown
from beag_core.yaml_io import parse_yaml

Preset = Literal["fast", "paper"]
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Immutable, finite, and closed to unknown keys. A field's docstring is its description."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, content: Any) -> Any:
        if isinstance(content, dict):
            for key in content:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", key, cls.model_fields))
        return content


def _beside_source(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder") or Path()
    return (folder / path.expanduser()).absolute()


RelativePath = Annotated[Path, AfterValidator(_beside_source)]
"""A path written relative to the file that holds it; absolute once validated."""

SettingsT = TypeVar("SettingsT", bound=BaseModel)


def validate(
    kind: type[SettingsT], content: Any, source: str, folder: Path | None = None
) -> SettingsT:
    """Build `kind`, or raise InputError naming `source` and the key. Paths start at `folder`."""
    try:
        return kind.model_validate(content, context={"folder": folder})
    except ValidationError as error:
        problems = []
        for problem in error.errors(include_url=False)[:5]:
            key = ".".join(str(step) for step in problem["loc"])
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] not in ("value_error", "missing"):
                message += f" (got {str(problem['input'])[:60]})"
            problems.append(": ".join(filter(None, [source, key, message])))
        raise InputError("\n".join(problems)) from None


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Lay nested mappings over one another; later ones win."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = merged.get(key)
            both_nested = isinstance(value, Mapping) and isinstance(below, Mapping)
            merged[key] = merge(merged[key], value) if both_nested else value
    return merged


def nest(dotted_key: str, value: Any) -> dict[str, Any]:
    """`nest("a.b", 1)` is `{"a": {"b": 1}}`."""
    head, _, rest = dotted_key.partition(".")
    return {head: nest(rest, value) if rest else value}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `a.b=value` strings, with YAML values, into one nested mapping."""
    layers = []
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"'{assignment}': write a setting as section.key=value")
        layers.append(nest(key.strip(), parse_yaml(value, assignment)))
    return merge(*layers)
