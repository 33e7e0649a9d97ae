"""The low level: a TD3 learner in training, one ONNX file afterwards."""
