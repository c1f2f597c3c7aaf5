import dataclasses
import io
import json
import math
import tracemalloc

import numpy as np
import pytest
from support.characters import animator_of, event, sliders, state, tick
from support.shared import CHECKOUT

import gambol
from gambol.tools.command_files.lines import answers


def test_the_docs_state_every_limit_with_its_value():
    page = (CHECKOUT / "docs" / "limits.md").read_text(encoding="utf-8")
    for field in dataclasses.fields(gambol.limits):
        assert f"| `{field.name}` | {field.default:,} |" in page


def test_the_depth_of_json_can_be_raised(monkeypatch, tmp_path):
    events = [{"Time": 0, "Function": "Deep", "Args": json.loads("[" * 120 + "]" * 120)}]
    (path := tmp_path / "Deep.cairnanimator").write_text(
        json.dumps({"States": [{"Name": "A", "Clip": "A", "Events": events}]})
    )
    with pytest.raises(gambol.AssetError, match=r"gambol\.limits\.json_depth"):
        gambol.load(path)
    monkeypatch.setattr(gambol.limits, "json_depth", 10**9)
    assert gambol.load(path).layers[0].states[0].name == "A"


@pytest.mark.parametrize("command", [{"count": 5}, {"seconds": 5, "dt": 1}])
def test_the_ticks_of_a_command_can_be_raised(monkeypatch, tmp_path, command):
    def answer(limit):
        monkeypatch.setattr(gambol.limits, "ticks_per_command", limit)
        (found,) = answers(io.BytesIO(json.dumps({"command": "tick"} | command).encode()), name="x", root=tmp_path)
        return found

    assert "gambol.limits.ticks_per_command" in answer(4)["error"] and answer(5)["ticks"] == 5


@pytest.mark.parametrize("tail", [b"", b',"scene":null'])
def test_json_of_millions_of_objects_is_refused_before_it_is_parsed(tail):
    data = b'{"asset":{},"nodes":[' + b"{}," * 3_000_000 + b"{}]" + tail + b"}"
    tracemalloc.start()
    try:
        with pytest.raises(gambol.AssetError, match=r"JSON: .*gambol\.limits\.decoded_bytes"):
            gambol.load_model(data)
        assert tracemalloc.get_traced_memory()[1] < 3 * len(data)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("key", ["nodes", "scenes", "meshes", "skins", "animations"])
@pytest.mark.parametrize("tail", [{}, {"scene": "none"}])
def test_a_host_of_empty_parts_is_refused_before_any_is_read(key, tail):
    with pytest.raises(gambol.AssetError, match=rf"{key}: .*gambol\.limits"):
        gambol.load_model(json.dumps({"asset": {}, key: [{}] * 150_000} | tail).encode())


@pytest.mark.parametrize("name", [field.name for field in dataclasses.fields(gambol.limits)])
def test_a_limit_is_converted_or_refused_where_it_is_set(name):
    for wrong in "100", None, True, -1, 2.5, math.nan, -math.inf, [5]:
        with pytest.raises(gambol.ArgumentError, match=f"gambol.limits.{name}"):
            setattr(gambol.limits, name, wrong)
    for right in 2e6, np.float32(2e6), np.int32(2e6), math.inf, 10**400:
        setattr(gambol.limits, name, right)
        assert type(getattr(gambol.limits, name)) is int and getattr(gambol.limits, name) >= 2e6
    animator = animator_of(sliders(Go=1), controller={"States": [state("Go", Events=[event(0.1, "Step")])]})
    assert (len(tick(0.5)), animator.time) == (1, 0.5)


def test_a_misspelt_limit_is_refused():
    with pytest.raises(gambol.UnknownNameError, match='did you mean "nodes"'):
        gambol.limits.node = 5
