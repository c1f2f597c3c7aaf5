"""Ways to damage JSON data, bytes and text. Each takes a `random.Random` and leaves its input as it was."""

import json
import math
import re
import struct

INTEGERS = [-1, 0, 1, 2, 3, 4, 7, 255, 256, 65535, 65536, 10**6, 2**31 - 1, 2**31, 2**32, 2**53, 2**63, 10**400]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 1e-45, 1e-38, 1e-20, 1e-9, 1e-6, 1e6, 1e12, 1e15, 1e19, 1e30, -1e30, 3e38, -3e38]
DOUBLES = [*FLOATS, 5e-324, 1e-300, 1e39, 1e300, -1e300, 1.7e308]
NOT_FINITE = [math.nan, math.inf, -math.inf]
WORDS = [
    "",
    " ",
    "\0",
    "\n",
    "\ud800",
    "é",
    "²",
    "٣",
    "😀",
    "_x",
    "__class__",
    "Any",
    "Base",
    "0",
    "-1",
    "1e999",
    "nan",
]
WORDS += ["a" * 2000, "9" * 5000, "../gone.bin", "data:", "data:;base64,A", "%", "[red]", "{0}", "gone.glb#Animation/0"]
_ANYTHING = [None, True, False, [], {}, [[]], [None], [0], {"": None}, "x", 0, -1, 0.5]
_SYMBOLS = [*"()[]{}.,:/\\#'\"=<>!&|+-*~_ ", "not ", " and ", " or ", "==", "1e308", "0", "/0", "true", "[0]", "[-1]"]
_TOKEN = re.compile(r"\w+|.", re.DOTALL)


def _places(data):
    """Every (container, key) below `data`."""
    places, waiting = [], [data]
    for part in waiting:
        for key in part if isinstance(part, dict) else range(min(len(part), 24)):
            places.append((part, key))
            if isinstance(part[key], dict | list):
                waiting.append(part[key])
    return places


def _copy(data):
    return json.loads(json.dumps(data))


def _similar(random, value, key, places, words):
    """A value of the same type, which gets past the checks of shape and reaches the code behind them."""
    if random.random() < 0.35:
        namesakes = [part[other] for part, other in places if other == key]
        return _copy(random.choice(namesakes))
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return random.choice([value + 1, value - 1, value * 2, value // 2, *random.sample(INTEGERS + DOUBLES, 2)])
    if isinstance(value, float):
        return random.choice([-value, value * 1000, random.choice(NOT_FINITE), *random.sample(DOUBLES, 8)])
    if isinstance(value, str):
        return random.choice([random.choice(words), random.choice(WORDS), damage_text(random, value, words)])
    if isinstance(value, list) and value and all(isinstance(each, float) for each in value):
        return [random.choice(DOUBLES)] * len(value)
    if isinstance(value, list):
        shuffled = random.sample(value, len(value))
        return _copy(random.choice([[], value[:1], value[1:], value[::-1], value * 2, shuffled]))
    return random.choice(_ANYTHING)


def damage_data(random, data, words=WORDS):
    """Change, drop, move or repeat one to a few parts of JSON data."""
    top = [_copy(data)]
    for _ in range(random.choice([1, 1, 1, 2, 2, 3, 6])):
        places = _places(top)
        (part, key), (other_part, other_key) = random.choice(places), random.choice(places)
        chance = random.random()
        if chance < 0.7:
            part[key] = _copy(_similar(random, part[key], key, places, words))
        elif chance < 0.82 and part is not top:
            del part[key]
        elif chance < 0.9:
            part[key] = _copy(random.choice([*_ANYTHING, other_part[other_key]]))
        elif chance < 0.91:
            part[key] = json.loads("[" * 150 + "]" * 150)
        elif isinstance(part, dict):
            part[str(other_key) if chance < 0.98 else random.choice(WORDS)] = _copy(other_part[other_key])
        elif part is not top:
            part.append(_copy(part[key]))
    return top[0]


def damage_numbers(random, blob):
    """Overwrite some aligned 32-bit floats or integers, keeping the length."""
    blob = bytearray(blob)
    for _ in range(random.choice([1, 2, 4, 12]) if len(blob) >= 4 else 0):
        at = random.randrange(len(blob) // 4) * 4
        if random.random() < 0.85:
            word = struct.pack("<f", random.choice(FLOATS * 3 + NOT_FINITE))
        else:
            word = struct.pack("<I", random.choice(INTEGERS) % 2**32)
        run = (word * random.choice([1, 1, 3, 4, 16]))[: len(blob) - at]
        blob[at : at + len(run)] = run
    return bytes(blob)


def flip_bytes(random, data, start=0, stop=None):
    """Change a few bytes in a range, keeping the length."""
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 3, 8]) if data else 0):
        at = random.randrange(start, stop or len(data))
        data[at] = random.choice([data[at] ^ 1 << random.randrange(8), random.randrange(256), 0, 0x7F, 0xFF])
    return bytes(data)


def damage_bytes(random, data):
    """Flip, cut off, drop or repeat bytes."""
    at = random.randrange(len(data))
    end = at + random.choice([1, 2, 4, 64])
    flips = [flip_bytes(random, data), flip_bytes(random, data, 0, min(len(data), 28))]
    return random.choice([*flips, flips[0], data[:at], data[:at] + data[end:], data[:end] + data[at:]])


def damage_text(random, text, words=WORDS):
    """Change, add, drop or pile up one to a few words and symbols."""
    tokens = _TOKEN.findall(text)
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        if (named := [at for at, token in enumerate(tokens) if token.isalnum()]) and random.random() < 0.5:
            tokens[random.choice(named)] = random.choice(words)
            continue
        at, new = random.randrange(len(tokens) + 1), random.choice(random.choice([_SYMBOLS, words, words, WORDS]))
        present, piled = tokens[at : at + 1], new[:9] * random.choice([3, 60, 70, 1100])
        stretch = tokens[at : at + random.randrange(2, 6)] * random.choice([2, 50])
        tokens[at : at + 1] = random.choice([[new], [new], [new, *present], [], [piled, *present], stretch])
    return "".join(tokens)
