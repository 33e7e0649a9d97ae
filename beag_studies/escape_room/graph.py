"""Dependency graphs: which room holds the key to each other room, and which the exit."""

from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, field_validator, model_validator

from beag_core.errors import InputError, unknown
from beag_core.paths import user_path
from beag_core.settings import Settings, validate
from beag_core.yaml_io import load_yaml

CENTRE = "centre"
MAX_ROOMS = 6
"""Each door needs a colour of its own, and the observation has six."""

# Where the keys to rooms 1, 2 and 3 lie, and the room with the exit.
_PUBLISHED: dict[str, tuple[list[str], str]] = {
    "a": ([CENTRE], "1"),
    "b": ([CENTRE, CENTRE], "1"),
    "c": ([CENTRE, "1"], "2"),
    "d": ([CENTRE, CENTRE, "2"], "1"),
    "e": ([CENTRE, CENTRE, CENTRE], "1"),
    "f": ([CENTRE, CENTRE, "2"], "3"),
    "g": ([CENTRE, "1", "2"], "3"),
}
PUBLISHED_NAMES = tuple(_PUBLISHED)


class Room(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    key_in: str
    """The room in which the key to this room's door lies."""

    @model_validator(mode="before")
    @classmethod
    def _needs_key(cls, room: Any) -> Any:
        if room is None or room == {} or room == {"key_in": None}:
            raise ValueError(f"missing key: say where it lies, as in '{{key_in: {CENTRE}}}'")
        if not isinstance(room, dict | Room):
            raise ValueError(f"write a room as '{{key_in: {CENTRE}}}'")
        return room


class Graph(Settings):
    """Rooms are numbered from 1 in the order given; room 0 is the centre."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str
    """Defaults to the file's name."""
    rooms: dict[str, Room]
    """The side rooms, each behind its own locked door off the centre."""
    exit: str
    """The side room that holds the exit."""

    @field_validator("rooms", mode="before")
    @classmethod
    def _within_limit(cls, rooms: Any) -> Any:
        if isinstance(rooms, dict | list) and len(rooms) > MAX_ROOMS:
            raise ValueError(
                f"{len(rooms):,} rooms are past the limit of {MAX_ROOMS}, one per door colour"
            )
        return rooms

    @model_validator(mode="after")
    def _solvable(self) -> "Graph":
        if not self.rooms:
            raise ValueError("rooms: list at least one side room")
        if CENTRE in self.rooms:
            raise ValueError(f"rooms.{CENTRE}: the centre has no lock; list only side rooms")
        for name, room in self.rooms.items():
            if room.key_in != CENTRE and room.key_in not in self.rooms:
                problem = unknown("room", room.key_in, [CENTRE, *self.rooms])
                raise ValueError(f"rooms.{name}.key_in: {problem}")
        if self.exit not in self.rooms:
            raise ValueError(f"exit: {unknown('room', self.exit, self.rooms)}")
        for name in self.rooms:
            self._locks_before(name)
        return self

    @cached_property
    def key_rooms(self) -> dict[int, int]:
        """For each side room's number, the number of the room that holds its key."""
        return {self._number(name): self._number(room.key_in) for name, room in self.rooms.items()}

    @property
    def exit_room(self) -> int:
        return self._number(self.exit)

    @property
    def depth(self) -> int:
        """Keys plus doors on the shortest way to the exit."""
        return 2 * len(self._locks_before(self.exit))

    @property
    def width(self) -> int:
        """Keys in the centre."""
        return sum(room.key_in == CENTRE for room in self.rooms.values())

    def _number(self, name: str) -> int:
        return [CENTRE, *self.rooms].index(name)

    def _locks_before(self, name: str) -> list[str]:
        """`name`, the room with its key, the room with that one's key, and so on."""
        chain = [name]
        while (holder := self.rooms[chain[-1]].key_in) != CENTRE:
            if holder in chain:
                cycle = chain[chain.index(holder) :]
                links = [f"the key to '{room}' is in '{self.rooms[room].key_in}'" for room in cycle]
                raise ValueError(
                    f"rooms: cycle of locks: {', '.join(links)}; move one key to the {CENTRE}"
                )
            chain.append(holder)
        return chain


def load_graph(name_or_path: str | Path) -> Graph:
    """A published graph, `a` to `g`, or the user's own YAML file."""
    if (name := str(name_or_path)) in _PUBLISHED:
        holders, exit_room = _PUBLISHED[name]
        rooms = {str(number): Room(key_in=holder) for number, holder in enumerate(holders, 1)}
        return Graph(name=name, rooms=rooms, exit=exit_room)
    path = user_path(name_or_path)
    if not path.is_file() and not path.suffix:
        raise InputError(f"{unknown('graph', name, PUBLISHED_NAMES)}; or give a YAML file")
    return validate(Graph, {"name": path.stem} | load_yaml(path), str(path))
