"""Filling the templates of pages that stand alone: pictures are embedded, and text stays text."""

import base64
from os.path import relpath
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import jinja2
from matplotlib.figure import Figure

from beag.run.folder import REPORT, RunFolder
from beag.views.report.drawing import png


class Hyperlink(NamedTuple):
    text: str
    href: str


def link_to_run(text: str, run: RunFolder, page_folder: Path) -> Hyperlink | str:
    """The path is relative, so that a page and its runs can be moved together."""
    if not (report := run.path / REPORT).exists():
        return text
    return Hyperlink(text, quote(relpath(report.resolve(), page_folder.resolve())))


def render(template: str, **content: Any) -> bytes:
    """Fill a file in `templates/`, which extends `base.html`.

    The filter `image` embeds a matplotlib figure, and `number` formats a figure for a table.
    """
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters |= {"image": _data_url, "number": _number}
    return templates.get_template(template).render(content).encode()


def _data_url(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(png(figure, dpi=140)).decode()


def _number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) < 10 else f"{value:,.0f}"
    return "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
