import json
import logging
import pickle
import re
from pathlib import Path

import esper
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.aseprite import export, frame, tag, with_tags_moved
from support.characters import state, tick
from support.command_line import gambol_command

import gambol
from gambol.testing import fresh_world

# With a nested tag, one of a single frame whose name ends in a number, and frames that have none.
TAGS = [tag("Idle", 1, 2), tag("Run", 4, 7), tag("Run Loop", 5, 6, "reverse"), tag("Hit 2", 8, 8)]
EXPECTED = {"Idle": [1, 2], "Run": [4, 5, 6, 7], "Run Loop": [6, 5], "Hit 2": [8]}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(data, name="hero.json"):
    Path(name).write_text(json.dumps(data, indent=1), encoding="utf-8")
    return gambol.load_sprites(name)


def numbers(sheet):
    return {name: [each.rect[0] // 16 for each in flipbook.frames] for name, flipbook in sheet.flipbooks.items()}


def animator_on(sheet, **options):
    gambol.install()
    return esper.component_for_entity(gambol.spawn(sheet, **options), gambol.Animator)


@pytest.mark.parametrize("array", [False, True])
def test_tags_become_flipbooks_with_their_frames_durations(array, tmp_path):
    sheet = loaded(export(12, TAGS, array=array))
    assert (numbers(sheet), sheet.image) == (EXPECTED, tmp_path / "hero.png")
    assert sheet.flipbooks["Run Loop"].durations == (0.16, 0.15)
    animator = animator_on(sheet, clip="Idle")
    tick(0.11)
    assert (animator.frame.rect, animator.frame.offset, animator.frame.size) == ((32, 0, 16, 16), (0, 0), (16, 16))


@pytest.mark.parametrize(
    ("direction", "repeat", "last", "order"),
    [
        ("forward", 0, 3, "123"),
        ("reverse", 0, 3, "321"),
        ("pingpong", 0, 4, "123432"),
        ("pingpong_reverse", 0, 4, "432123"),
        ("pingpong", 0, 2, "12"),
        ("pingpong", 0, 1, "1"),
        ("forward", 1, 3, "123"),
        ("forward", 2, 3, "123123"),
        ("reverse", 2, 3, "321321"),
        ("pingpong", 1, 3, "123"),
        ("pingpong", 2, 3, "12321"),
        ("pingpong", 3, 3, "1232123"),
        ("pingpong_reverse", 2, 3, "32123"),
    ],
)
def test_a_tag_plays_in_its_direction_and_as_often_as_it_says(direction, repeat, last, order):
    sheet = loaded(export(5, [tag("Swing", 1, last, direction, repeat)]))
    assert numbers(sheet) == {"Swing": [*map(int, order)]}
    assert sheet.flipbooks["Swing"].durations == tuple((100 + 10 * int(each)) / 1000 for each in order)


@pytest.mark.parametrize("lists_tags", [False, True])
def test_a_file_without_tags_is_one_flipbook_named_after_it(lists_tags):
    assert numbers(loaded(export(12, lists_tags=lists_tags), "coin.json")) == {"coin": [*range(12)]}
    assert numbers(loaded(export(1, title="tile2", lists_tags=lists_tags), "tile.json")) == {"tile": [0]}


@pytest.mark.parametrize("padding", [0, 2])
def test_a_trimmed_frames_offset_puts_its_pixels_back_whatever_the_inner_padding(padding):
    data = export(1, array=True)
    data["frames"][0] |= {
        "frame": {"x": 1, "y": 2, "w": 5 + 2 * padding, "h": 7 + 2 * padding},
        "trimmed": True,
        "spriteSourceSize": {"x": 3, "y": 9, "w": 5, "h": 7},
    }
    (shown,) = loaded(data).flipbooks["hero"].frames
    assert shown == ((1, 2, 5 + 2 * padding, 7 + 2 * padding), (3 - padding, 9 - padding), (16, 16))


NAMES = [None, "{title} #{tag} {frame}.aseprite", "{tag}_{tagframe}", "{title}_{tag}:{tagframe}", "{tag} {frame}.ase"]


@pytest.mark.parametrize(
    "names", [*NAMES, "{frame}", "{title}-{frame1}.png", "{title}_{frame:03}", "", "{tag}", "{tagframe}"]
)
@pytest.mark.parametrize("title", ["hero", "Run", "hero (1)", "hero 2", "Enemy #2"])
def test_any_format_of_names_gives_the_same_flipbooks(names, title):
    sheet = loaded(export(10, TAGS, title=title, names=names, array=True))
    assert (numbers(sheet), sheet.repairs) == (EXPECTED, ())


@pytest.mark.parametrize("names", [*NAMES, "{tag}", "{frame}", "{title} {tagframe}.png"])
@pytest.mark.parametrize("title", ["hero", "Run", "hero (1)", "Enemy #2"])
def test_split_tags_are_found_by_name(names, title):
    assert numbers(loaded(export(10, TAGS, title=title, names=names, split_tags=TAGS, array=True))) == EXPECTED


@pytest.mark.parametrize("only", TAGS, ids=lambda each: each["name"])
def test_an_export_of_one_tag_has_just_that_flipbook(only):
    assert numbers(loaded(export(10, TAGS, split_tags=[only]))) == {only["name"]: EXPECTED[only["name"]]}


def test_the_list_of_tags_may_give_them_a_prefix():
    data = export(10, TAGS, split_tags=TAGS[2:3])
    data["meta"]["frameTags"] = [each | {"name": "hero_" + each["name"]} for each in TAGS]
    assert numbers(loaded(data)) == {"Run Loop": [6, 5]}


def test_split_tags_need_no_list_of_tags():
    sheet = loaded(export(10, TAGS, split_tags=TAGS[:2], lists_tags=False))
    assert numbers(sheet) == {"Idle": [1, 2], "Run": [4, 5, 6, 7]}


@pytest.mark.parametrize("split_tags", [(), TAGS])
@pytest.mark.parametrize("names", [None, "{title}_{layer}_{tag}_{frame}", "{layer}/{tag}/{tagframe}"])
def test_split_layers_give_each_tag_once_for_each_layer(split_tags, names):
    layers = ["Layer 1", "Hat (red)", "Layer 2"]
    sheet = loaded(export(10, TAGS, layers=layers, split_tags=split_tags, names=names, array=True))
    assert numbers(sheet) == {f"{name} ({layer})": each for name, each in EXPECTED.items() for layer in layers}
    assert [{each.rect[1] for each in sheet.flipbooks[f"Run ({layer})"].frames} for layer in layers] == [
        {0},
        {16},
        {32},
    ]


def test_layers_without_tags_are_named_alone_and_a_lone_layer_is_not_named():
    assert numbers(loaded(export(2, title="hero (1)", layers=["Body", "Hat"]))) == {"Body": [0, 1], "Hat": [0, 1]}
    assert numbers(loaded(export(1, layers=["Layer 1", "Layer 2"]))) == {"Layer 1": [0], "Layer 2": [0]}
    assert numbers(loaded(export(10, TAGS, layers=["Body"]))) == EXPECTED


def test_a_sprite_that_was_never_saved_has_no_extension():
    data = export(1, title="Sprite-0001", layers=["Layer 1", "Layer 2"], names="{title} ({layer}).")
    assert numbers(loaded(data)) == {"Layer 1": [0], "Layer 2": [0]}


@pytest.mark.parametrize("tags", [(), TAGS])
@pytest.mark.parametrize(("layers", "names"), [(["Line", "Line"], None), (["Body", "Hat"], "{frame}")])
def test_layers_that_the_names_do_not_tell_apart_are_refused(tags, layers, names):
    with pytest.raises(gambol.AssetError, match=r"frames\[10\]: the frames' names begin again here"):
        loaded(export(10, tags, layers=layers, names=names, array=True))


def merged(*exports):
    frames = {name: each for data in exports for name, each in data["frames"].items()}
    return {"frames": frames, "meta": {"frameTags": [each for data in exports for each in data["meta"]["frameTags"]]}}


def test_several_sprites_in_one_file_are_told_apart_or_refused():
    assert numbers(loaded(merged(export(2, title="walk"), export(1, title="sit")))) == {"walk": [0, 1], "sit": [0]}
    tags = {"hero": [tag("Idle", 0, 1), tag("Run", 2, 3)], "bat": [tag("Run", 1, 3, "reverse")]}
    sheet = loaded(merged(*(export(4, own, title=title, split_tags=own) for title, own in tags.items())))
    assert numbers(sheet) == {"Idle (hero)": [0, 1], "Run (hero)": [2, 3], "Run (bat)": [3, 2, 1]}
    with pytest.raises(gambol.AssetError, match=r"meta\.frameTags: holds several sprites"):
        loaded(merged(*(export(4, own, title=title) for title, own in tags.items())))


def test_a_sprite_whose_names_alone_have_no_tag_gets_none_of_the_others():
    tags = {"hero": [tag("Idle", 0, 1), tag("Run", 2, 3)], "dust": []}
    sheet = loaded(
        merged(*(export(4, own, title=title, names="{title}_{tag}:{tagframe}") for title, own in tags.items()))
    )
    assert numbers(sheet) == {"Idle (hero)": [0, 1], "Run (hero)": [2, 3], "dust": [0, 1, 2, 3]}


def test_a_lone_frame_whose_title_ends_in_a_number_has_left_none_out():
    sheet = loaded(export(1, [tag("Idle", 0, 0)], title="tile2"))
    assert (numbers(sheet), sheet.repairs) == ({"Idle": [0]}, ())


def test_names_that_a_script_made_up_mean_nothing():
    frames = {name: frame(number) for number, name in enumerate(["stand.png", "blink.png", "go1.png", "go2.png"])}
    tags = [tag("Idle", 0, 1), tag("Run", 2, 3)]
    assert numbers(loaded({"frames": frames, "meta": {"frameTags": tags}})) == {"Idle": [0, 1], "Run": [2, 3]}
    assert numbers(loaded({"frames": dict([*frames.items()][:3])})) == {"hero": [0, 1, 2]}


def test_names_may_count_from_1():
    data = export(4, [tag("Idle", 0, 1), tag("Run", 2, 3)], names="{title} {frame1}.aseprite")
    assert numbers(loaded(data)) == {"Idle": [0, 1], "Run": [2, 3]}


def test_blank_frames_may_be_left_out_between_tags():
    assert numbers(loaded(export(9, TAGS, empty=[0, 3]))) == EXPECTED
    assert numbers(loaded(export(9, TAGS, empty=[0]))) == EXPECTED
    with pytest.raises(gambol.AssetError, match=r"frameTags\[0\]: frames were left out"):
        loaded(export(12, TAGS, empty=[0]))  # the names may as well count from 1


def test_the_release_tells_whether_tags_count_the_blank_frames(caplog):
    assert numbers(loaded(export(12, TAGS, empty=[3]))) == EXPECTED and not caplog.text
    for data in export(12, TAGS, empty=[3], version="1.3-dev"), with_tags_moved(export(12, TAGS, empty=[3]), [3]):
        with pytest.raises(gambol.AssetError, match=r'frameTags\[1\]: frames were left out.*"Ignore Empty"'):
            loaded(data)


@pytest.mark.parametrize("names", [None, "{layer}_{frame}"])
def test_a_layer_whose_first_frame_is_blank_counts_from_0_as_the_others_do(names):
    options = {"layers": ["Body", "Hat"], "empty": {"Hat": [0]}, "names": names}
    sheet = loaded(export(6, [tag("Run", 1, 3)], **options))
    assert numbers(sheet) == {"Run (Body)": [1, 2, 3], "Run (Hat)": [1, 2, 3]}
    with pytest.raises(gambol.AssetError, match='"Ignore Empty"'):
        loaded(export(6, [tag("Run", 0, 4)], **options))


@pytest.mark.parametrize("empty", [[0, 1], [2, 3]])
def test_an_old_releases_tag_of_only_blank_frames_is_refused_for_that(empty):
    data = with_tags_moved(export(4, [tag("Idle", 0, 1), tag("Run", 2, 3)], empty=empty), empty)
    with pytest.raises(gambol.AssetError, match='if its frames are blank, export without "Ignore Empty"'):
        loaded(data)


@pytest.mark.parametrize("names", [None, "{title} #{tag} {frame}.aseprite", "{tag}_{tagframe}", "{tag}"])
def test_a_range_of_whole_tags_is_read_if_the_names_have_the_tags(names, caplog):
    tags = [tag("Idle", 0, 1), tag("Run", 2, 4, "reverse"), tag("Hit", 5, 6)]
    data = export(12, tags, names=names, split_tags=() if names else tags, frame_range=(2, 11), array=True)
    assert numbers(loaded(data)) == {"Run": [4, 3, 2], "Hit": [5, 6]} and not caplog.text


@pytest.mark.parametrize("left_out", [{"frame_range": (1, 9)}, {"empty": [0]}, {"empty": [2]}])
@pytest.mark.parametrize("names", ["{title} #{tag} {frame}.aseprite", "{tag}_{tagframe}", "{tag}"])
def test_a_tag_that_the_names_show_to_be_cut_short_is_refused(names, left_out):
    message = '"Run" has 5 frames, and 4 are named after it.*"Ignore Empty" or --frame-range'
    with pytest.raises(gambol.AssetError, match=message):
        loaded(export(10, [tag("Run", 0, 4)], names=names, array=True, **left_out))


@pytest.mark.parametrize("left_out", [{"frame_range": (0, 3)}, {"empty": [2]}])
def test_so_are_split_tags_that_overlap(left_out):
    tags = [tag("Rise", 0, 3), tag("Fall", 2, 5)]
    with pytest.raises(gambol.AssetError, match=r'"Fall" has 4 frames.*--frame-range'):
        loaded(export(6, tags, split_tags=tags, **left_out))


def test_a_tag_beyond_a_range_is_refused_with_the_setting_to_change():
    with pytest.raises(gambol.AssetError, match=r'"Run" ends at frame 7, and there are 6.*--frame-range'):
        loaded(export(10, TAGS, frame_range=(2, 7)))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (export(4, empty=[2]), 'frames: "hero 3.aseprite" follows "hero 1.aseprite", so "hero" may lack frames'),
        (export(5, [tag("Run", 0, 3)], empty=[0]), '"hero 1.aseprite" stands where frame 0 should, so "Run" may'),
        (
            export(5, [tag("Run", 0, 1), tag("Gone", 2, 2)], names="{title} #{tag} {frame}.ase", empty=[2]),
            'frameTags[1]: "hero # 3.ase" stands where frame 2 should',
        ),
        (
            export(8, [tag("Run", 0, 5)], layers=["Body", "Hat"], names="{layer}_{frame}", frame_range=(0, 3)),
            '"Hat_0" follows "Body_3"',
        ),
    ],
)
def test_names_that_suggest_missing_frames_are_warned_of_once(data, words, caplog):
    (repair,) = loaded(data).repairs
    assert words in repair and '"Ignore Empty" or --frame-range' in repair
    assert caplog.messages == [f"hero.json: {repair}"]


@given(
    spans=st.lists(st.tuples(st.integers(0, 7), st.integers(0, 3)), min_size=1, max_size=4),
    layers=st.sampled_from([(), ("Body", "Hat")]),
    splits=st.booleans(),
    empty=st.sets(st.integers(0, 10), max_size=2),
)
def test_an_export_is_read_rightly_or_for_want_of_frames_refused(spans, layers, splits, empty):
    tags = [tag("ABCD"[n], first, first + more) for n, (first, more) in enumerate(sorted(spans))]
    data = export(13, tags, layers=layers, split_tags=tags * splits, empty=empty)
    expected = {
        each["name"] + suffix: [*range(each["from"], each["to"] + 1)]
        for each in tags
        for suffix in [f" ({layer})" for layer in layers] or [""]
    }
    try:
        assert numbers(loaded(data)).items() <= expected.items()
        assert empty or numbers(loaded(data)) == expected
    except gambol.AssetError as error:
        assert empty and re.search("Ignore Empty|is empty", str(error))


def test_tags_of_one_name_are_all_kept_with_a_warning(caplog):
    with caplog.at_level(logging.WARNING, "gambol"):
        sheet = loaded(export(3, [tag("Tag", 0, 0), tag("Tag", 1, 1), tag("Tag 2", 2, 2)]))
    assert numbers(sheet) == {"Tag": [0], "Tag 3": [1], "Tag 2": [2]}
    assert 'meta.frameTags[1]: an earlier tag is named "Tag" too, so this one is "Tag 3"' in caplog.text


@pytest.mark.parametrize(
    ("written", "found"),
    [("C:\\Users\\art\\hero.png", "hero.png"), ("/home/art/hero.png", "hero.png"), ("png\\a.png", "png/a.png")],
)
def test_the_picture_is_looked_for_beside_the_file(written, found, tmp_path):
    (tmp_path / "art/png").mkdir(parents=True)
    (tmp_path / "art/png/a.png").touch()
    data = export(1)
    data["meta"]["image"] = written
    assert loaded(data, "art/hero.json").image == tmp_path / "art" / found
    del data["meta"]["image"]
    assert loaded(data, "art/hero.json").image is None


def test_a_byte_order_mark_windows_line_ends_and_sorted_keys_change_nothing():
    text = json.dumps(export(12, TAGS), indent=1, sort_keys=True)  # which puts "hero 10" before "hero 2"
    Path("hero.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert numbers(gambol.load_sprites("hero.json")) == EXPECTED


@given(random=st.randoms(), layers=st.sampled_from([(), ("Body", "Hat")]), split_tags=st.sampled_from([(), TAGS]))
def test_the_order_of_a_hashs_keys_changes_nothing(random, layers, split_tags):
    data = export(12, TAGS, layers=layers, split_tags=split_tags)
    shuffled = dict(random.sample([*data["frames"].items()], len(data["frames"])))
    assert numbers(loaded(data | {"frames": shuffled})) == numbers(loaded(data))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("frames", [], "frames: is empty"),
        ("frames", 3, "frames: expected an object or a list of frames, not 3"),
        ("frames.1", "x", 'frames[1]: expected an object in braces, not "x"'),
        ("frames.1.frame", None, 'frames[1]: "frame" is missing'),
        ("frames.1.frame.w", -1, "frames[1].frame.w: expected a number from 0 to"),
        ("frames.1.frame.x", 1.5, "frames[1].frame.x: expected a whole number, not 1.5"),
        ("frames.1.frame.x", 150, "frames[1].frame: reaches beyond the picture, which meta.size gives as 160x16"),
        ("frames.2.duration", None, 'frames[2]: "duration" is missing'),
        ("frames.2.duration", 0, "frames[2].duration: expected a number from"),
        ("frames.2.duration", "100", "frames[2].duration: expected a number, without quotes"),
        ("frames.3.rotated", True, "frames[3].rotated: a rect cannot describe a frame that lies on its side"),
        ("meta", 3, "meta: expected an object"),
        ("meta.image", 3, "meta.image: expected text"),
        ("meta.frameTags", {}, "meta.frameTags: expected a list"),
        ("meta.frameTags.1.to", 10, 'meta.frameTags[1].to: "Run" ends at frame 10, and there are 10, counted from 0'),
        ("meta.frameTags.1.to", 3, "meta.frameTags[1].to: 3 is before the tag's first frame, 4"),
        ("meta.frameTags.1.from", -1, "meta.frameTags[1].from: expected a number from 0"),
        ("meta.frameTags.1.name", None, 'meta.frameTags[1]: "name" is missing'),
        ("meta.frameTags.0.direction", "ping-pong", 'direction: no direction "ping-pong"; did you mean "pingpong"'),
        ("meta.frameTags.0.repeat", "twice", "meta.frameTags[0].repeat: expected a whole number from 0 to 65535"),
        ("meta.frameTags", [tag("A", 0, 9, repeat=65535)] * 2, "meta.frameTags: with their repeats, the tags come to"),
    ],
)
def test_a_mistake_is_reported_with_its_place(path, value, message):
    holder = data = json.loads(json.dumps(export(10, TAGS, array=True)))
    *parents, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    for key in parents:
        holder = holder[key]
    holder[last] = value
    with pytest.raises(gambol.AssetError, match=f"^hero.json: .*{re.escape(message)}"):
        loaded(data)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"frames": {\n"a": 1,\n"a": 2}}', 'line 3, column 1: the key "a" is given twice'),
        (b'{"frames": [', "the JSON ends too early"),
        (b'{"asset": {"version": "2.0"}}', "is not a sprite sheet"),
        (b"\x89PNG\r\n", "is not UTF-8 text"),
        (None, "cannot be read"),
    ],
)
def test_a_file_of_another_kind_is_refused(content, message):
    if content:
        Path("hero.json").write_bytes(content)
    with pytest.raises(gambol.AssetError, match=f"^hero.json: .*{message}"):
        gambol.load_sprites("hero.json")


def test_a_loaded_sheet_is_shared_referred_to_saved_and_pickled_as_a_model_is():
    sheet = loaded(export(10, TAGS))
    loaded(export(4, [tag("Dance", 2, 3)]), "extra.json")
    assert gambol.load_sprites("hero.json") is gambol.load("hero.json") is sheet
    animator = animator_on("hero.json", clip="extra.json#Animation/Dance")
    tick(0.12)
    saved = json.loads(json.dumps(animator.save()))
    with fresh_world():
        animator = animator_on(pickle.loads(pickle.dumps(sheet)))
        animator.load(saved)
        assert (animator.frame.rect[0], animator.model.image) == (48, sheet.image)


def test_reload_picks_up_a_new_export():
    animator = animator_on(loaded(export(10, TAGS)), controller={"States": [state("Idle")]})
    Path("hero.json").write_text(json.dumps(export(10, [tag("Idle", 7, 8)])))
    assert gambol.install().reload() == ([1], [])
    assert animator.frame.rect[0] == 7 * 16


def test_check_holds_a_controller_against_a_sheet():
    loaded(export(10, TAGS))
    late = state("Idle", Events=[{"Time": 1, "Function": "Step"}])
    Path("Hero.cairnanimator").write_text(json.dumps({"States": [late, state("Run", "Rnu")]}))
    status, _, err = gambol_command("check", "Hero.cairnanimator", "--model", "hero.json")
    assert status == 1 and 'States[1].Clip: hero.json: no clip "Rnu"' in err and "which lasts 0.23 s" in err
