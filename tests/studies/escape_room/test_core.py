"""The batched core against MiniGrid, an exhaustive search, and known random success rates."""

import itertools

import numpy as np
import pytest

from beag_studies.escape_room import cells
from beag_studies.escape_room.core import EPISODE_STEPS, Action, EscapeRooms
from beag_studies.escape_room.graph import CENTRE, PUBLISHED_NAMES, Graph, load_graph
from beag_studies.escape_room.layout import draw_layout
from beag_studies.escape_room.minigrid_twin import MinigridTwin

CROWDED = Graph(name="crowded", rooms={room: {"key_in": CENTRE} for room in "uvwx"}, exit="x")
SIX_ROOMS = Graph(
    name="six",
    rooms={"u": {"key_in": CENTRE}} | {room: {"key_in": "u"} for room in "vwxyz"},
    exit="z",
)


@pytest.mark.parametrize(
    "graph", [load_graph("b"), load_graph("f"), SIX_ROOMS], ids=["b", "f", "six"]
)
def test_moves_and_sees_as_minigrid_does(graph):
    rng = np.random.default_rng(0)
    rooms = EscapeRooms(graph, 3, rng)
    layouts = [draw_layout(graph, rng) for _ in range(rooms.count)]
    twins = [MinigridTwin(layout) for layout in layouts]
    for episode, layout in enumerate(layouts):
        rooms.start(episode, layout)
    achievements = set()
    while rooms.running.any():
        live = np.flatnonzero(rooms.running)
        actions = np.array([_half_guided(rooms, episode, rng) for episode in range(rooms.count)])
        achievements.update(rooms.step(actions) & cells.KIND_BITS)
        for episode, view in zip(live, rooms.observe(live), strict=True):
            twin = twins[episode]
            expected, escaped = twin.play(actions[episode])
            np.testing.assert_array_equal(view, expected)
            assert tuple(rooms.position[episode][::-1]) == tuple(twin.agent_pos)
            assert (rooms.heading[episode], rooms.escaped[episode]) == (twin.agent_dir, escaped)
    assert achievements == {cells.NOTHING, cells.KEY, cells.LOCKED, cells.EXIT & cells.KIND_BITS}


def _half_guided(rooms, episode, rng):
    """Random half the time; otherwise towards whatever is useful, so that doors get opened."""
    grid, held, heading = rooms.cells[episode], rooms.held[episode], rooms.heading[episode]
    if rng.random() < 0.5 or not rooms.running[episode]:
        return rng.integers(len(Action))
    wanted = (
        grid == held - cells.KEY + cells.LOCKED if held else grid & cells.KIND_BITS == cells.KEY
    )
    reach = _flood(grid, tuple(rooms.position[episode]))
    place = next(place for place in reach if wanted[place] or grid[place] == cells.EXIT)
    turn = (reach[place] - heading) % 4
    if turn:
        return Action.LEFT if turn == 3 else Action.RIGHT
    ahead = grid[tuple(rooms.position[episode] + _STEPS[heading])]
    return Action.FORWARD if cells.WALKABLE[ahead] else Action.OPEN if held else Action.PICK_UP


_STEPS = [(0, 1), (1, 0), (0, -1), (-1, 0)]


def _flood(grid, start):
    """Each cell that can be faced from `start`, nearest first, with the heading to set off in."""
    passable = (cells.WALKABLE[grid] & (grid != cells.EXIT)).tolist()
    found, queue = {start: None}, [start]
    for row, column in queue:
        for heading, (down, right) in enumerate(_STEPS):
            if (place := (row + down, column + right)) not in found:
                found[place] = heading if (row, column) == start else found[row, column]
                if passable[place[0]][place[1]]:
                    queue.append(place)
    return found


@pytest.mark.parametrize(
    "graph", [*map(load_graph, PUBLISHED_NAMES), CROWDED], ids=lambda g: g.name
)
def test_every_order_of_keys_leads_out(graph):
    rng = np.random.default_rng(1)
    for _ in range(25):
        layout = draw_layout(graph, rng)
        finishable = 0
        for order in itertools.permutations(graph.key_rooms):
            opened = [0, *order]
            if any(opened.index(graph.key_rooms[room]) > opened.index(room) for room in order):
                continue
            grid = layout.cells.copy()
            for room in order:
                colour = layout.colours[room - 1]
                for before, after in (cells.KEY, cells.FLOOR), (cells.LOCKED, cells.OPEN + colour):
                    (place,) = np.argwhere(grid == before + colour)
                    assert tuple(place) in _flood(grid, layout.start)
                    grid[tuple(place)] = after
            finishable += any(grid[place] == cells.EXIT for place in _flood(grid, layout.start))
        assert finishable


def test_keys_and_exit_lie_behind_the_doors_that_the_graph_names():
    rng = np.random.default_rng(2)
    for graph in (load_graph("f"), load_graph("g"), SIX_ROOMS):
        layout = draw_layout(graph, rng)
        bare = np.where(layout.cells & cells.KIND_BITS == cells.KEY, cells.FLOOR, layout.cells)
        centre = set(_flood(bare, layout.start))
        for room, colour in [(0, None), *enumerate(layout.colours, 1)]:
            places = centre
            if room:
                ajar = np.where(bare == cells.LOCKED + colour, cells.FLOOR, bare)
                places = set(_flood(ajar, layout.start)) - centre
            inside = {layout.cells[place] for place in places}
            keys = {cell - cells.KEY for cell in inside if cell & cells.KIND_BITS == cells.KEY}
            doors = [door for door, holder in graph.key_rooms.items() if holder == room]
            assert keys == {layout.colours[door - 1] for door in doors}
            assert (cells.EXIT in inside) == (room == graph.exit_room)


@pytest.mark.parametrize(("name", "percent"), [("a", 23.6), ("e", 11.2), ("c", 0.4)])
def test_random_success_agrees_with_a_separate_implementation(name, percent):
    rng = np.random.default_rng(3)
    rooms = EscapeRooms(load_graph(name), 2000, rng)
    while rooms.running.any():
        rooms.step(rng.integers(len(Action), size=rooms.count))
    # Both figures come from 2,000 episodes.
    error = np.sqrt(2 * percent * (100 - percent) / rooms.count)
    assert abs(100 * rooms.escaped.mean() - percent) < 3 * error
    assert np.all(rooms.steps[~rooms.escaped] == EPISODE_STEPS)


def test_a_finished_episode_stands_still():
    rng = np.random.default_rng(4)
    rooms = EscapeRooms(load_graph("e"), 50, rng)
    rooms.steps[:] = EPISODE_STEPS - 1
    rooms.step(np.full(50, Action.LEFT))
    last_view = rooms.observe()
    for action in Action:
        assert not rooms.step(np.full(50, action)).any()
        np.testing.assert_array_equal(rooms.observe(), last_view)
