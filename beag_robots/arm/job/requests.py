"""What a client may ask of an arm's job."""

from typing import Any, Literal, Self, cast

from pydantic import Field, model_validator

from beag_core.settings import Settings, validate
from beag_robots.arm.scene import Shape
from beag_robots.obstacles import Box, Cylinder, Mesh

_OF_GRIPPER = ("open", "close")
_TAKES = {"put": {"shape", "frame", "graspable"}, "allow": {"surface"}}


class JobRequest(Settings):
    """As YAML or JSON in a String on `job_requests`."""

    do: Literal["open", "close", "put", "remove", "allow", "forbid", "attach", "release"]
    key: str = Field("", max_length=100)
    """Names the answer. A request whose key has been heard before is not carried out again."""
    name: str = Field("", max_length=100)
    shape: dict[str, Any] = {}
    """The keys of a box, a cylinder or a mesh. For a known name, only those that change."""
    frame: str = Field("", max_length=200)
    graspable: bool = False
    surface: str = Field("", max_length=100)

    @property
    def moves(self) -> bool:
        return self.do in _OF_GRIPPER

    @model_validator(mode="after")
    def _fits_its_verb(self) -> Self:
        takes = {"do", "key", *_TAKES.get(self.do, ()), *["name"] * (not self.moves)}
        if strangers := sorted(key for key in self.model_fields_set - takes if getattr(self, key)):
            raise ValueError(f"{self.do} takes no {strangers[0]}")
        if not (self.name or self.moves):
            raise ValueError(f"{self.do} needs the name of a shape")
        return self


def read_shape(name: str, keys: dict[str, Any], known: Shape | None) -> Shape:
    """Keys of another kind of shape replace the `known` one, but for its pose."""
    signs: dict[str, type[Shape]] = {
        "size": Box,
        "radius": Cylinder,
        "height": Cylinder,
        "file": Mesh,
    }
    kind = next((signs[key] for key in keys if key in signs), type(known) if known else Box)
    kept = known.model_dump(include=set(kind.model_fields)) if known else {}
    return cast(Shape, validate(kind, kept | keys | {"name": name}, ""))
