"""The manual against the code."""

import json
import re
from pathlib import Path

import pytest
import typer

from beag.cli import make_app
from beag.views.settings_page import settings_page
from beag_robots.legged.options import Conditions, LeggedOptions
from beag_sim.robots.diff_drive import BaseSettings
from beag_sim.robots.gym_robot.robot import GymOptions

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


def table_under(page, title):
    """The rows of the first table after `title`, by the key in their first cell."""
    table = (ROOT / "docs" / page).read_text().partition(f"# {title}\n")[2].partition("---|\n")[2]
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \|", table.partition("\n\n")[0], re.MULTILINE)
    return dict(rows)


def test_the_bases_keys_and_defaults_are_listed():
    defaults = BaseSettings().model_dump(exclude={"name"})
    as_written = {
        key: json.dumps(value).replace("null", "unset") for key, value in defaults.items()
    }
    assert table_under("mobile-base.md", "The base") == as_written


def test_a_legged_robots_keys_and_conditions_are_listed():
    assert list(table_under("legged.md", "The robot's keys")) == list(LeggedOptions.model_fields)
    defaults = {key: str(value) for key, value in Conditions()}
    assert table_under("legged.md", "Harder conditions") == defaults


def test_an_environments_keys_are_listed():
    listed = table_under("python-api.md", "A Gymnasium goal environment")
    assert list(listed) == list(GymOptions.model_fields)
