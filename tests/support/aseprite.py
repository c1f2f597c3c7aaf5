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
    count, tags=(), *, title="hero", array=False, layers=(), split_tags=(), names=None, empty=(), lists_tags=True
):
    """`layers` and `split_tags` are those that are exported apart, and `empty` the frames that Ignore Empty drops."""
    frames = []
    for own in split_tags or [None]:
        numbers = range(own["from"], own["to"] + 1) if own else range(count)
        for row, layer in enumerate(layers or [""]):
            default = "{title}" + " ({layer})" * bool(layer) + " #{tag}" * bool(own) + " {frame}" * (len(numbers) > 1)
            for place, number in enumerate(numbers):
                around = [each for each in tags if each["from"] <= number <= each["to"]]
                inner = own or min(around, key=lambda each: each["to"] - each["from"], default={"name": "", "from": 0})
                parts = {"tag": inner["name"], "frame": place, "frame1": place + 1, "tagframe": number - inner["from"]}
                name = (names or default + ".aseprite").format(title=title, layer=layer, **parts)
                frames += [] if number in empty else [(name, frame(number, row))]
    meta = {"app": "https://www.aseprite.org/", "version": "1.3.7-x64", "image": f"{title}.png", "format": "RGBA8888"}
    meta |= {"size": {"w": 16 * count, "h": 16 * max(len(layers), 1)}, "scale": "1"}
    meta |= {"frameTags": [*tags], "layers": [], "slices": []} if lists_tags else {}
    return {"frames": [{"filename": name, **each} for name, each in frames] if array else dict(frames), "meta": meta}
