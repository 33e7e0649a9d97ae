import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beag_core.errors import InputError
from beag_core.settings import validate
from beag_studies.escape_room.graph import CENTRE, PUBLISHED_NAMES, Graph, load_graph
from beag_studies.escape_room.measures import EXIT, PUBLISHED, START, augmented_graph, measure

# From a separate implementation with dense solves, for graphs a to g.
REFERENCE = {
    "nodes": (5, 13, 9, 23, 33, 23, 14),
    "paper_score": (8.359, 12.054, 15.066, 15.099, 17.095, 22.439, 27.501),
    "paper_score_drop": (16.536, 25.161, 39.529, 30.227, 36.200, 64.142, 82.460),
    "expected_steps": (28.01, 62.87, 73.82, 96.30, 112.72, 140.00, 154.48),
    "expected_steps_drop": (40.49, 97.91, 144.37, 138.06, 184.85, 338.57, 450.46),
}


@pytest.mark.parametrize(("index", "name"), list(enumerate(PUBLISHED_NAMES)))
def test_measures_of_the_published_graphs(index, name):
    ours = measure(load_graph(name))
    for key, values in REFERENCE.items():
        assert ours[key] == pytest.approx(values[index], abs=0.005 if "steps" in key else 0.0005)
    assert (ours["depth"], ours["width"]) == (PUBLISHED[name]["depth"], PUBLISHED[name]["width"])


@pytest.mark.parametrize(("name", "drop"), [("a", False), ("f", False), ("c", True), ("e", True)])
def test_expected_steps_agree_with_simulated_walks(name, drop):
    graph, rng = load_graph(name), np.random.default_rng(0)
    edges = augmented_graph(graph, drop)
    nodes = list(edges)
    degrees = np.array([len(heads) for heads in edges.values()])
    heads = np.array([nodes.index(head) for heads in edges.values() for head in heads])
    first = degrees.cumsum() - degrees
    at, lengths, step = np.full(5000, nodes.index(START)), [], 0
    while len(at):
        step += 1
        chance = rng.random(len(at))
        at = np.where(chance < 0.19, heads[first[at] + rng.integers(degrees[at])], at)
        at[chance > 0.99] = nodes.index(START)
        out = at == nodes.index(EXIT)
        lengths += [step] * out.sum()
        at = at[~out]
    expected = measure(graph)["expected_steps_drop" if drop else "expected_steps"]
    assert abs(np.mean(lengths) - expected) < 3 * np.std(lengths) / np.sqrt(len(lengths))


@pytest.mark.parametrize(
    "text",
    [
        "rooms:\n  1: {key_in: centre}\n  2: {key_in: 1}\nexit: 2\n",
        "\ufeffrooms:  \r\n  vault: {key_in: hall}\r\n  hall: {key_in: centre}\r\nexit: vault\r\n",
    ],
)
def test_a_file_measures_as_the_same_published_graph(tmp_path, text):
    (tmp_path / "my graph.yaml").write_bytes(text.encode())
    graph = load_graph(tmp_path / "my graph.yaml")
    assert graph.name == "my graph"
    assert measure(graph) == pytest.approx(measure(load_graph("c")))


@pytest.mark.parametrize(
    ("rooms", "exit_room", "cause"),
    [
        ("{a: {key_in: b}, b: {key_in: a}}", "a", "cycle of locks: the key to 'a' is in 'b', the"),
        ("{a: {key_in: centre}, b: {key_in: b}}", "a", "cycle of locks: the key to 'b' is in 'b'"),
        ("{a: }", "a", "rooms.a: missing key"),
        ("{a: {}}", "a", "rooms.a: missing key"),
        (
            "{a: {key_in: center}}",
            "a",
            "rooms.a.key_in: unknown room 'center'. Did you mean 'centre'",
        ),
        ("{a: {key_in: centre}}", "b", "exit: unknown room 'b'"),
        ("{a: {keyin: centre}}", "a", "Did you mean 'key_in'"),
        ("{a: centre}", "a", "write a room as"),
        ("{centre: {key_in: centre}}", "centre", "the centre has no lock"),
        ("{}", "a", "at least one side room"),
        (str({room: {"key_in": CENTRE} for room in "abcdefg"}), "a", "past the limit of 6"),
    ],
)
def test_a_bad_graph_is_refused_with_the_cause(tmp_path, rooms, exit_room, cause):
    (tmp_path / "bad.yaml").write_text(f"rooms: {rooms}\nexit: {exit_room}\n")
    with pytest.raises(InputError, match=r"bad\.yaml") as refusal:
        load_graph(tmp_path / "bad.yaml")
    assert cause in str(refusal.value)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 4), min_size=1, max_size=4))
def test_a_graph_is_accepted_exactly_if_every_door_can_be_opened(holders):
    opened = {0}
    for _ in holders:
        opened |= {room for room, holder in enumerate(holders, 1) if holder in opened}
    rooms = {room: {"key_in": holder or CENTRE} for room, holder in enumerate(holders, 1)}
    content = {"name": "any", "rooms": rooms, "exit": 1}
    if len(opened) > len(holders):
        figures = measure(validate(Graph, content, "any"))
        assert figures["depth"] / 0.19 < figures["expected_steps"] < np.inf
    else:
        with pytest.raises(InputError, match=r"cycle of locks|unknown room"):
            validate(Graph, content, "any")
