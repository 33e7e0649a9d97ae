"""Numbers as URDF and MJCF attributes hold them."""

from collections.abc import Iterable


def numbers(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)
