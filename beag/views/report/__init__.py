"""Pictures, `report.html` and TensorBoard logs of runs. Needs no display or OpenGL."""
