"""Where networks are kept. Their code uses only what numpy and torch both offer."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from beag_core.errors import InputError, require_torch

Array = Any
"""A float32 array of a `Device`."""


@dataclass(frozen=True)
class Device:
    library: ModuleType = np
    name: str = "cpu"

    def put(self, array: np.ndarray) -> Array:
        array = np.asarray(array, np.float32)
        return array if self.library is np else self.library.tensor(array, device=self.name)

    def get(self, array: Array) -> np.ndarray:
        """On the CPU this is no copy."""
        fetched: np.ndarray = array if self.library is np else array.numpy(force=True)
        return fetched


CPU = Device()


def open_device(name: str) -> Device:
    if name == CPU.name:
        return CPU
    require_torch(f"policy.device: {name}")
    import torch

    if not torch.cuda.is_available():
        raise InputError(f"policy.device: torch finds no {name}; use cpu")
    return Device(torch, name)
