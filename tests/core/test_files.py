import io
import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beag_core import storage
from beag_core.errors import BeagError, InputError
from beag_core.schedule import Schedule, random_stream
from beag_core.settings import merge, parse_assignments, validate
from beag_core.yaml_io import dump_yaml, load_yaml, parse_yaml

CLEAN = "rate: 0.001\nname: naïve\nsizes: [1, 2]\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "   \n\n").encode(),
        CLEAN.replace("\n", "\t\n\t\n").encode(),
        CLEAN.replace(" ", "\t").replace("\n", "\t# note\n").encode(),
        CLEAN.replace("0.001", "1e-3").encode(),
        ("---\n# mine\n" + CLEAN.rstrip()).encode(),
    ],
)
def test_yaml_as_people_save_it(tmp_path, content):
    (path := tmp_path / "my file.yaml").write_bytes(content)
    assert load_yaml(path) == {"rate": 0.001, "name": "naïve", "sizes": [1, 2]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: 2\na: 3\n", "line 3: duplicate key 'a'"),
        (b"a: [1,\n", "line 2"),
        (b"- 1\n", "key: value"),
        ("a: é\n".encode("latin-1"), "UTF-8"),
        (b"a: !!python/object/apply:print [1]\n", "constructor"),
        (b"a: !!float x\n", "quote it"),
        (b"a:\n\tb: 1\n", "line 2: indented with a tab"),
        (b"a: &x [*x]\n", "limit"),
        (b"a: " + b"[" * 5000, "limit of 50"),
        (b"#" * 1_000_001, "limit of 1,000,000 bytes"),
    ],
    ids=range(10),
)
def test_bad_yaml_is_refused_with_the_file_and_cause(tmp_path, content, message):
    (path := tmp_path / "bad.yaml").write_bytes(content)
    with pytest.raises(InputError, match=f"(?s)bad.yaml.*{message}"):
        load_yaml(path)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*"ab1.:-[]{},&*!|>#?'\"\n\t e", "!!int ", "<<", "!!set "])).map(
        "".join
    )
)
def test_any_text_parses_or_is_refused(text):
    try:
        parse_yaml(text, "fuzz")
    except InputError as error:
        assert str(error).startswith("fuzz")


def test_text_that_looks_like_a_number_stays_text():
    content = {"name": "1e3", "rate": 1e-9, "maze": "##\n#S\n"}
    assert parse_yaml(dump_yaml(content), "dump") == content


def test_a_leading_zero_is_not_octal():
    assert validate(Schedule, parse_yaml("robots: 010", ""), "").robots == 10
    assert parse_yaml("[1:30, 2027-01-02, 0x10, 0]", "") == ["1:30", "2027-01-02", 16, 0]


def test_overriding_a_merged_key_is_no_duplicate():
    text = "a: &a {x: 1}\nd: {b: &b {<<: *a, x: 2}}\nc: {<<: *b}"
    assert parse_yaml(text, "")["c"] == {"x": 2}


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("ROBOTS=2", "Did you mean 'robots'"),
        ("robots=true", "robots: needs a number"),
        ("robots=", "robots: has no value"),
        ("robots=2000", "1024 .*limit"),
        ("robots=0x" + "f" * 5000, "valid integer"),
        ("a." * 3000 + "b=1", "limit of 50"),
    ],
    ids=range(6),
)
def test_a_bad_value_is_explained(assignment, message):
    with pytest.raises(InputError, match=message):
        validate(Schedule, parse_assignments([assignment]), "--set")


def test_a_misspelt_key_names_the_nearest_one():
    with pytest.raises(InputError, match=r"mine.yaml: unknown key 'robts'. Did you mean 'robots'"):
        validate(Schedule, {"robts": 2}, "mine.yaml")


def test_assignments_nest_and_later_layers_win():
    assigned = parse_assignments(["a.b=1e-3", "a.c=[1, 2]", "a.b=2"])
    assert merge({"a": {"d": 0, "c": [9]}}, assigned) == {"a": {"b": 2, "c": [1, 2], "d": 0}}


def test_evaluations_follow_the_documented_schedule():
    schedule, tick, steps = Schedule(steps=72_001), 0, []
    while tick < schedule.last_tick:
        tick = schedule.next_evaluation(tick)
        steps.append(tick * 8)
    assert steps == [*range(5_000, 50_001, 5_000), 60_000, 70_000, 72_008]


def test_streams_repeat_and_differ():
    keys = [(0, "a"), (0, "a"), (1, "a"), (0, "b"), (0, "a", 1)]
    draws = [random_stream(*key).random() for key in keys]
    assert draws[0] == draws[1] and len(set(draws)) == 4


def test_state_survives_a_file(tmp_path):
    state = {"deep": [{"array": np.arange(3, dtype=np.int8)}], "big": 2**100, "x": np.float32(0.5)}
    storage.save_state(tmp_path / "s.npz", "grid", state)
    loaded = storage.load_state(tmp_path / "s.npz", "grid")
    assert loaded["deep"][0]["array"].dtype == np.int8
    assert (loaded["deep"][0]["array"].tolist(), loaded["big"], loaded["x"]) == (
        [0, 1, 2],
        2**100,
        0.5,
    )


def test_damaged_and_foreign_files_are_refused_by_name(tmp_path):
    path = tmp_path / "grid.npz"
    storage.save_state(path, "grid", {"a": np.arange(1000)})
    whole = path.read_bytes()
    np.savez(pickled := io.BytesIO(), __header__=np.array([{}], object))
    flipped = whole[:500] + b"\xff" + whole[501:]
    for content in (b"", whole[:-30], flipped, pickle.dumps({}), pickled.getvalue()):
        path.write_bytes(content)
        with pytest.raises(InputError, match=r"grid\.npz is damaged"):
            storage.load_state(path, "grid")
    path.write_bytes(whole)
    with pytest.raises(InputError, match="not a beag episodes file"):
        storage.load_state(path, "episodes")


def test_an_older_file_is_migrated_as_it_is_read_and_only_a_newer_one_asks_to_upgrade(
    tmp_path, monkeypatch
):
    steps = [lambda old: {"mm": old["m"] * 1000}, lambda old: old | {"unit": "mm"}]
    for known, content in enumerate([{"m": 2}, {"mm": 2000}, {"mm": 2000, "unit": "mm"}]):
        monkeypatch.setitem(storage.STEPS, "ruler", steps[:known])
        storage.save_state(tmp_path / f"{known + 1}.npz", "ruler", content)
        storage.save_json(tmp_path / f"{known + 1}.json", "ruler", content)
    stored = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in stored:
        load = storage.load_json if path.suffix == ".json" else storage.load_state
        assert load(path, "ruler") == {"mm": 2000, "unit": "mm"}
    assert stored == {path: path.read_bytes() for path in tmp_path.iterdir()}
    for damaged in ({"format": 1}, {"format": 0}, {"format": "1"}, {}):
        with pytest.raises(InputError, match=r"^mine is damaged(?!.*upgrade)"):
            storage.unstamp({"kind": "beag.ruler"} | damaged, "ruler", "mine")
    monkeypatch.setitem(storage.STEPS, "ruler", steps[:1])
    with pytest.raises(InputError, match=r"has format 3.*up to format 2; upgrade"):
        storage.load_state(tmp_path / "3.npz", "ruler")


def test_any_damaged_byte_is_refused_or_harmless():
    storage.write_state(file := io.BytesIO(), "grid", {"a": np.arange(3)})
    for index in range(len(file.getvalue())):
        damaged = bytearray(file.getvalue())
        damaged[index] ^= 0x41
        with suppress(InputError):
            assert storage.read_state(io.BytesIO(damaged), "grid", "")["a"].tolist() == [0, 1, 2]


def test_a_link_in_place_of_the_draft_is_not_followed(tmp_path):
    (other := tmp_path / "thesis").write_bytes(b"mine")
    (tmp_path / ".report.html.partial").symlink_to(other)
    storage.write_bytes(tmp_path / "report.html", b"page")
    assert (other.read_bytes(), (tmp_path / "report.html").read_bytes()) == (b"mine", b"page")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "kept").write_bytes(b"old")
    with pytest.raises(BeagError, match="kept: No space"), storage.atomic_write(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"
