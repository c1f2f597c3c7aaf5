"""Generates `cairnanimator.schema.json` from the declared keys. Run this module to rewrite the file."""

import json
import math
from pathlib import Path

from .keys import CONTROLLER, OBJECTS, Key, Keys, Schema

SCHEMA_FILE = Path(__file__).with_name("cairnanimator.schema.json")


def _property(key: Key) -> Schema:
    optional = {"minimum": key.least, "maximum": key.most, "default": key.default}
    given = {word: value for word, value in optional.items() if value not in (None, math.inf, -math.inf)}
    return {"description": key.description, **key.type, **given}


def _object(keys: Keys) -> Schema:
    return {
        "type": "object",
        "properties": {name: _property(key) for name, key in keys.declared.items()},
        "required": keys.required,
        "additionalProperties": False,
        **keys.rules,
    }


def schema_text() -> str:
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Gambol animator controller",
        "description": "A .cairnanimator file. Gambol also takes keys and modes in any letter case, and checks the "
        "names that a schema cannot.",
        **_object(CONTROLLER),
        "$defs": {name: _object(keys) for name, keys in OBJECTS.items()},
    }
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    SCHEMA_FILE.write_text(schema_text(), encoding="utf-8")
