import json

import pytest
from support.command_line import gambol_command
from support.gltf_builder import GltfBuilder, keys, turn
from support.importing import puppet
from support.shared import conformance_model

import gambol


def summary_of(path):
    outcome = gambol_command("inspect", path, "--json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def test_the_text_shows_the_tree_the_tables_and_the_repairs(tmp_path, monkeypatch):
    build = puppet()
    build.json["nodes"][3]["rotation"] = [0, 0, 0, 2]
    monkeypatch.chdir(build.save(tmp_path / "Hero.glb").parent)
    assert gambol_command("inspect", "Hero.glb").out == EXPECTED


EXPECTED = """\
Hero.glb
At rest it is 1 m wide, 3 m tall and 0.5 m deep.

Nodes: 4
  Hip [0]  joint
    Knee [1]  joint
      Boot [3]  mesh
  Leg [2]  mesh, morphs: Bulge, Slide

Humanoid: no

Skeletons: 1
  reference            name  joints
  Hero.glb#Skeleton/0  Rig        2

Meshes: 2
  node  primitive  vertices  triangles  moved as    morphs  material
  Leg           0         3          1  skeleton 0       2  Skin (textured)
  Boot          0         3          1  rigid            0

Clips: 1
  #  reference                seconds  keys  root travel (of Hip)
  0  Hero.glb#Animation/Kick    1.000     8  2.000 m (x 0, z 2)

Repairs: 1
  nodes[3].rotation: is not a unit quaternion; normalised
"""


def test_the_json_gives_references_that_load_and_the_roots_travel(tmp_path):
    build = puppet()
    build.clip("Kick", keys(0, "rotation", {0: turn("y", 0), 1: turn("y", 90)}))
    summary = summary_of(build.save(tmp_path / "Hero.glb"))
    assert [gambol.load(clip["reference"]).index for clip in summary["clips"]] == [0, 1]
    assert gambol.load(summary["skeletons"][0]["reference"]).name == "Rig"
    assert [clip["root_travel"] for clip in summary["clips"]] == [[0, 0, 2], [0, 0, 0]]
    assert [clip["root_turn"] for clip in summary["clips"]] == pytest.approx([0, 90], abs=1e-3)
    assert summary["bounds"] == {"min": [0, 0, 0], "max": [1, 3, 0.5]}


def test_the_knight_is_described_whole():
    summary = summary_of(conformance_model("KayKitKnight"))
    assert [len(summary[kind]) for kind in ("nodes", "skeletons", "meshes", "clips")] == [57, 1, 15, 76]


def test_names_from_a_file_cannot_steer_the_terminal(tmp_path):
    build = GltfBuilder()
    build.node("[red]\x1b[2J\nnext")
    assert "  [red]\\x1b[2J\\nnext [0]\n" in gambol_command("inspect", build.save(tmp_path / "a.glb")).out


def test_a_deep_chain_gives_output_in_proportion(tmp_path):
    build = GltfBuilder()
    build.chain(*["Link"] * 3000)
    assert 3000 * 10 < len(gambol_command("inspect", build.save(tmp_path / "a.glb")).out) < 3000 * 100


def test_a_missing_file_gives_one_line(tmp_path):
    outcome = gambol_command("inspect", tmp_path / "absent.glb", "--json")
    assert outcome == (1, "", f"error: {tmp_path / 'absent.glb'}: cannot be read: no such file or directory\n")
