"""A table that keeps its latest rows."""

import numpy as np

from beag_core.storage import State


class RingBuffer:
    """Columns take their shape and type from the first rows added."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._columns: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name][: len(self)]

    def add(self, **rows: np.ndarray) -> None:
        for name, values in rows.items():
            if name not in self._columns:
                self._columns[name] = np.zeros((self._capacity, *values.shape[1:]), values.dtype)
            self._columns[name][(self._added + np.arange(len(values))) % self._capacity] = values
        self._added += len(values)

    def state(self) -> State:
        return {"added": self._added, "columns": {name: self[name] for name in self._columns}}

    def restore(self, state: State) -> None:
        self._added, self._columns = 0, {}
        if state["columns"]:
            self.add(**state["columns"])
        self._added = state["added"]
