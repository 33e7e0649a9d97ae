"""docs/nodes.md, the launch files and the packaging against the code."""

import re
import tomllib
from pathlib import Path
from pkgutil import resolve_name
from xml.etree import ElementTree

import pytest

from beag import __version__
from beag.launching.arguments import argument_table
from beag.launching.params_file import read_params_file
from beag.launching.table import LAUNCHES, find_launch
from beag.nodes import EXECUTABLES
from beag.run.config import Config
from beag_ros import topics

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/nodes.md").read_text()
SECTIONS = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", PAGE, re.MULTILINE))
each_launch = pytest.mark.parametrize("name", ["sim_train", "sim_run", "planner"])


def rows(section):
    lines = re.findall(r"^\| (`.*)\|$", SECTIONS[section], re.MULTILINE)
    return [[cell.strip().strip("`") for cell in line.split("|")] for line in lines]


@each_launch
def test_arguments_and_defaults(name):
    listed = {row[0]: row[1] for row in rows(name) + rows("Arguments of every launch")}
    table = argument_table(find_launch(name))
    assert listed == {argument: default for argument, (default, _) in table.items()}
    assert all(description for _, description in table.values())


@pytest.mark.parametrize("command", EXECUTABLES)
def test_each_executable_has_its_link_and_lists_its_parameters(command):
    node = resolve_name(EXECUTABLES[command])
    assert node.command == command
    assert (ROOT / "scripts" / command).resolve() == (ROOT / "scripts/beag").resolve()
    [text] = re.findall(rf"^\| `{command}` \|.*\|(.*)\|$", SECTIONS["The nodes"], re.MULTILINE)
    choices = SECTIONS["The nodes"].partition("*choices*")[2].partition(":")[2].partition(".")[0]
    keys = set(re.findall(r"`(\w+)`", text.replace("the choices", choices)))
    for section in re.findall(r"#(\w+)\)", text):
        keys |= set(Config.model_fields[section].annotation.model_fields)
    assert keys == set(node.settings.model_fields)


def test_the_example_parameter_file(tmp_path):
    (path := tmp_path / "params.yaml").write_text(re.search(r"```yaml\n([^`]*)", PAGE)[1])
    nodes = {row.name: row.settings for row in find_launch("sim_train").nodes}
    assert read_params_file(path, "/beag_sim", nodes)["planner"]["interval"] == 1


def test_every_topic_is_listed():
    for topic in re.findall(r' = "(.*)"', Path(topics.__file__).read_text()):
        assert f"`{topic}`" in SECTIONS["Topics and services"] + SECTIONS["Your own node"]


def test_each_launch_has_its_file():
    files = {path.name.removesuffix(".launch.py"): path for path in ROOT.glob("launch/*.launch.py")}
    assert set(files) == set(LAUNCHES)
    assert all(f'("{name}"' in path.read_text() for name, path in files.items())


def test_the_manifests_agree():
    assert ElementTree.parse(ROOT / "package.xml").findtext("version") == __version__
    everything = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    robot = re.findall(r"^[^#\n].*", (ROOT / "requirements-robot.txt").read_text(), re.MULTILINE)
    assert set(robot) < set(everything)
    assert not any("torch" in requirement for requirement in everything)
