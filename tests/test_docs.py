"""The manual against the code."""

import re
from pathlib import Path

import pytest
import typer

from beag.cli import make_app
from beag.reference import settings_page

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_settings_page_is_current():
    stored = (ROOT / "docs/settings.md").read_text()
    assert stored.strip() == settings_page("ant_u"), "run: beag settings > docs/settings.md"


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


@each_page
def test_commands_and_their_options_exist(page):
    root = typer.main.get_command(make_app())
    for line in re.findall(
        r"(?:^ {4,}|`|bin/)beag ([a-z][^`\n#|;&]*)", page.read_text(), re.MULTILINE
    ):
        command, words = root, line.split()
        while words and hasattr(command, "commands"):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        known = {name for parameter in command.params for name in parameter.opts} | {"--help"}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", line)) <= known, line
