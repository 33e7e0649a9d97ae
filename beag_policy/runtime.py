"""Running an exported policy. Needs ONNX Runtime and no torch."""

import re
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors

from beag_core.errors import InputError
from beag_core.spec import RobotSpec
from beag_core.storage import read_bytes, unstamp

_UNREADABLE = (
    UnicodeDecodeError,
    runtime_errors.Fail,
    runtime_errors.InvalidArgument,
    runtime_errors.InvalidGraph,
    runtime_errors.InvalidProtobuf,
    runtime_errors.NotImplemented,
    runtime_errors.RuntimeException,
)
_TOO_NEW = {
    "IR version": r"model IR version: (\d+), max supported IR version: (\d+)",
    "opset": r"Opset (\d+) is under development.* till opset (\d+)",
}


def open_session(content: bytes) -> onnxruntime.InferenceSession:
    """On one thread: the networks are too small to share out."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        content, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


def _refuse_newer_onnx(complaint: str, source: str) -> None:
    for what, pattern in _TOO_NEW.items():
        if versions := re.search(pattern, complaint, re.DOTALL):
            raise InputError(
                f"{source} has ONNX {what} {versions[1]}, but ONNX Runtime "
                f"{onnxruntime.__version__} reads up to {versions[2]}; upgrade onnxruntime"
            ) from None


class OnnxPolicy:
    """Call it with observations [N, observation size] and waypoints [N, k] for actions."""

    def __init__(self, content: bytes, source: str = "the policy") -> None:
        try:
            self._session = open_session(content)
            metadata = dict(self._session.get_modelmeta().custom_metadata_map)
        except _UNREADABLE as error:
            _refuse_newer_onnx(str(error), source)
            raise InputError(f"{source} is damaged or not an ONNX file") from None
        version = metadata.get("format", "")
        metadata = unstamp(
            metadata | {"format": version.isdecimal() and int(version)}, "policy", source
        )
        try:
            self.spec = RobotSpec.model_validate_json(metadata.get("spec", ""))
        except ValueError:
            raise InputError(f"{source} is damaged: its robot spec cannot be read") from None

    @classmethod
    def load(cls, path: Path) -> "OnnxPolicy":
        return cls(read_bytes(path), str(path))

    def __call__(self, observation: np.ndarray, waypoint: np.ndarray) -> np.ndarray:
        inputs = {
            "observation": np.asarray(observation, np.float32),
            "waypoint": np.asarray(waypoint, np.float32),
        }
        action: np.ndarray = self._session.run(None, inputs)[0]
        return action
