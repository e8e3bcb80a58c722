import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabline.errors import SetupError
from sabline.harness.baseline import file_hash, moves, read_baseline, write_baseline

DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=300),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=12,
)


@given(DATA)
def test_what_is_written_is_read(tmp_path, data):
    baseline = {"schema": "test/1", "data": data}
    write_baseline(tmp_path / "results.json", baseline)
    assert read_baseline(tmp_path / "results.json", "test/1") == baseline
    assert not list(moves(baseline, json.loads(json.dumps(baseline))))


def test_each_case_has_a_line_of_its_own(tmp_path):
    write_baseline(tmp_path / "results.json", {"cases": {f"case {n}": {"code": "E321", "asks": 0} for n in range(30)}})
    assert '  "case 7": {"code": "E321", "asks": 0},' in (tmp_path / "results.json").read_text().splitlines()


def test_moves_name_what_changed_went_and_came():
    recorded = {"a": {"same": 1, "changed": "E321", "gone": None, "retyped": 1}}
    found = {"a": {"same": 1, "changed": "landed", "retyped": True, "new": [1]}}
    assert list(map(str, moves(recorded, found))) == [
        'a / changed: "E321" -> "landed"',
        "a / gone: null -> nothing",
        "a / retyped: 1 -> true",
        "a / new: nothing -> [1]",
    ]


def test_a_hash_ignores_line_ends_and_nothing_else(tmp_path):
    def hashed(content):
        (tmp_path / "file").write_bytes(content)
        return file_hash(tmp_path / "file")

    assert hashed(b"a\nb\n") == hashed(b"\xef\xbb\xbfa\r\nb\r\n") != hashed(b"a\nb \n")


@pytest.mark.parametrize(
    ("content", "code", "says"),
    [
        (None, "E204", "cannot read"),
        (b"<<<<<<< HEAD", "E207", "is not JSON"),
        (b"\xff\x00\xff", "E207", "is not JSON"),
        (b"[]", "E207", "test/1"),
        (b'{"schema": "test/2"}', "E207", "test/1"),
    ],
)
def test_a_bad_baseline_is_named(tmp_path, content, code, says):
    if content is not None:
        (tmp_path / "results.json").write_bytes(content)
    with pytest.raises(SetupError, match=says) as raised:
        read_baseline(tmp_path / "results.json", "test/1")
    assert raised.value.problem.code == code
