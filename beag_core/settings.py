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
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from beag_core.errors import InputError, unknown
from beag_core.paths import user_path
from beag_core.yaml_io import MAX_DEPTH, parse_yaml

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

    @field_validator("*", mode="wrap")
    @classmethod
    def _switch_is_no_number(cls, given: Any, convert: ValidatorFunctionWrapHandler) -> Any:
        """Or `speed: true` would mean full speed."""
        value = convert(given)
        if isinstance(given, bool) and type(value) in (int, float):
            raise ValueError(f"needs a number, not {str(given).lower()}")
        return value


def _beside_source(path: Path, info: ValidationInfo) -> Path:
    try:
        return user_path(path, (info.context or {}).get("folder")).absolute()
    except InputError as error:
        raise ValueError(error) from None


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
            problems.append(": ".join(filter(None, [source, key, _explain(problem)])))
        raise InputError("\n".join(problems)) from None


def _explain(problem: ErrorDetails) -> str:
    kind, given = problem["type"], problem["input"]
    message = problem["msg"].removeprefix("Value error, ")
    if kind in ("value_error", "missing"):
        return message
    if kind == "finite_number":
        return f"{str(given)[:60]} is not finite"
    if given is None:
        return "has no value; give one, or remove the key"
    if kind in ("too_long", "string_too_long"):
        unit = "items" if kind == "too_long" else "characters"
        return f"{len(given):,} {unit} are past the limit of {problem['ctx']['max_length']:,}"
    if kind.startswith(("less_than", "greater_than")):
        return f"{message} ({str(given)[:60]} is past that limit)"
    remedy = "; quote it" if kind == "string_type" and isinstance(given, int | float) else ""
    return f"{message} (got {str(given)[:60]}){remedy}"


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
    if dotted_key.count(".") >= MAX_DEPTH:
        raise InputError(f"{dotted_key[:60]}: nested past the limit of {MAX_DEPTH} levels")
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
