"""The browser viewer: a live launch's markers, or a saved run."""

from importlib.util import find_spec

from beag_core.errors import InputError

DEFAULT_PORT = 8080


def require_viser() -> None:
    if find_spec("viser") is None:
        raise InputError(
            "the browser viewer needs beag's view extra: run `pip install '.[view]'` in its folder"
        )
