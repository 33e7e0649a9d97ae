"""The low level: a TD3 learner in training, one ONNX file afterwards."""

import os

# ONNX Runtime reports to Microsoft unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
