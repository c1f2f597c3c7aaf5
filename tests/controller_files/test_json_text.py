import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gambol.assets.json_text import parse_json
from gambol.engine.errors import AssetError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1,\n "b": {"a": 2},\n "a": 3}', 'line 3, column 2: the key "a" is given twice'),
        ('{"a": 1, "\\u0061": 2}', 'line 1, column 10: the key "a" is given twice'),
        ('["NaN",\r\n NaN]', "line 2, column 2: NaN is not a finite number"),
        ("[\r-Infinity]", "line 2, column 1: -Infinity is not a finite number"),
        ("[1e999e]", "column 2: 1e999 is not a finite number"),
        ("[" + "9" * 5000 + "]", "is not a finite number"),
        ("[" * 101 + "]" * 101, "column 101: is nested more than 100 deep"),
        ('{"a":' * 100_000, "is nested more than 100 deep"),
        ('["\\ud800"]', "half of a \\u surrogate pair"),
        ('{"a": 1,}', "no comma after the last item"),
        ("{// note\n}", "JSON has no comments"),
        ("{'a': 1}", "straight double quotes"),
        ('{"a": True}', "true, false and null"),
        ('{"a": "Models\\Hero"}', "a backslash"),
        ('{"a": 1', "ends too early"),
        (" \n", "it is empty"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_json_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(AssetError, match=r"^f\.json: line") as caught:
        parse_json(text, "f.json")
    assert message in str(caught.value)


_scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()


@given(st.recursive(_scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12))
def test_good_json_reads_back_unchanged(value):
    assert parse_json(json.dumps(value), "f") == value


@given(st.text('[]{}",:\\u0d81eN-.a\n\x0c ', max_size=20))
def test_any_text_is_parsed_or_refused_cleanly(text):
    try:
        value = parse_json(text, "f")
    except AssetError as error:
        assert "column" in str(error)
    else:
        assert value == json.loads(text)
