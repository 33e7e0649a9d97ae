"""What the study's classes share in saving and restoring their state."""

from collections.abc import Iterable

import numpy as np

from beag_core.storage import State


def arrays_state(owner: object, names: Iterable[str]) -> State:
    return {name: getattr(owner, name).copy() for name in names}


def restore_arrays(owner: object, names: Iterable[str], state: State) -> None:
    """In place, since other attributes may be views of these."""
    for name in names:
        array = getattr(owner, name)
        if state[name].shape != array.shape:
            raise ValueError(f"{name.strip('_')} has shape {state[name].shape}, not {array.shape}")
        np.copyto(array, state[name])
