"""Failures a user can act on. They are shown as one message, never as a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec

INTERRUPTED = 130
"""The exit code after Ctrl-C."""


class BeagError(Exception):
    """A run could not go on."""

    exit_code = 1


class InputError(BeagError):
    """A file, argument or setting is wrong. The message names it, and the remedy."""

    exit_code = 2


@contextmanager
def under(source: object) -> Iterator[None]:
    """Put `source`, a file or a key, before any InputError raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def require_torch(what: str) -> None:
    if find_spec("torch") is None:
        raise InputError(
            f"{what} needs torch, which is not installed; run make install, or see docs/install.md"
        )


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Describe a wrong name, with the nearest right one and the full choice."""
    choices = sorted(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""
    return f"unknown {what} '{name}'.{hint} Choose from: {', '.join(choices)}"
