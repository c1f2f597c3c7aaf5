"""JSON as Aseprite's Export Sprite Sheet writes it.

A frame's rect tells where it came from: x is 16 times its number in the sprite, and y 16 times its layer's. It lasts
100 ms, and 10 more for each frame before it.
"""


def tag(name, first, last, direction="forward", repeat=0):
    repeats = {"repeat": str(repeat)} if repeat else {}
    return {"name": name, "from": first, "to": last, "direction": direction, **repeats, "color": "#000000ff"}


def frame(number, row=0):
    return {
        "frame": {"x": 16 * number, "y": 16 * row, "w": 16, "h": 16},
        "rotated": False,
        "trimmed": False,
        "spriteSourceSize": {"x": 0, "y": 0, "w": 16, "h": 16},
        "sourceSize": {"w": 16, "h": 16},
        "duration": 100 + 10 * number,
    }


def export(
    count,
    tags=(),
    *,
    title="hero",
    array=False,
    layers=(),
    split_tags=(),
    names=None,
    empty=(),
    lists_tags=True,
    frame_range=None,
    version="1.3.7-x64",
):
    """`layers` and `split_tags` are those that are exported apart, and `empty` the frames that Ignore Empty drops.

    `empty` may be a dict with those of each layer. `frame_range` is the first and the last frame to export.
    """
    first, last = frame_range or (0, count - 1)
    frames = []
    for own in split_tags or [None]:
        numbers = range(max(own["from"], first), min(own["to"], last) + 1) if own else range(first, last + 1)
        for row, layer in enumerate(layers or [""]):
            default = "{title}" + " ({layer})" * bool(layer) + " #{tag}" * bool(own) + " {frame}" * (len(numbers) > 1)
            blank = empty.get(layer, ()) if isinstance(empty, dict) else empty
            for place, number in enumerate(numbers):
                around = [each for each in tags if each["from"] <= number <= each["to"]]
                untagged = {"name": "", "from": first}
                inner = own or min(around, key=lambda each: each["to"] - each["from"], default=untagged)
                parts = {"tag": inner["name"], "frame": place, "frame1": place + 1, "tagframe": number - inner["from"]}
                name = (names or default + ".aseprite").format(title=title, layer=layer, **parts)
                frames += [] if number in blank else [(name, frame(number, row))]
    meta = {"app": "https://www.aseprite.org/", "version": version, "image": f"{title}.png", "format": "RGBA8888"}
    meta |= {"size": {"w": 16 * count, "h": 16 * max(len(layers), 1)}, "scale": "1"}
    meta |= {"frameTags": [*tags], "layers": [], "slices": []} if lists_tags else {}
    return {"frames": [{"filename": name, **each} for name, each in frames] if array else dict(frames), "meta": meta}


def with_tags_moved(data, empty):
    """As releases of 2019 to 2022 wrote it: each tag counts only the frames that Ignore Empty has kept."""
    moved = [
        each
        | {
            "from": each["from"] - sum(n < each["from"] for n in empty),
            "to": each["to"] - sum(n <= each["to"] for n in empty),
        }
        for each in data["meta"]["frameTags"]
    ]
    return data | {"meta": data["meta"] | {"version": "1.2.25-x64", "frameTags": moved}}
