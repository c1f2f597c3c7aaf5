import re

import pytest
from support.shared import CHECKOUT

from gambol.assets.controller import keys
from gambol.assets.controller.schema import SCHEMA_FILE, schema_text
from gambol.assets.json_text import Mistakes


def test_the_schema_file_is_current():
    assert SCHEMA_FILE.read_text() == schema_text(), "run: python -m gambol.assets.controller.schema"


def documented_defaults(page, heading):
    """The first two columns of a section's table of keys."""
    section = (CHECKOUT / "docs" / page).read_text(encoding="utf-8").split(f"\n## {heading}\n")[1]
    table = section.split("| Key | Default | Meaning |\n")[1].split("\n\n")[0]
    rows = [line.split("|") for line in table.splitlines()]
    return {name: row[2].strip(" `") for row in rows for name in re.findall(r"`(\w+)`", row[1])}


@pytest.mark.parametrize(
    ("page", "heading", "known"),
    [
        ("controllers.md", "States", keys.STATE),
        ("controllers.md", "Transitions", keys.TRANSITION),
        ("characters.md", "Layers", keys.LAYER),
        ("motion-matching.md", "Keys", keys.MATCH),
    ],
)
def test_the_manual_lists_the_declared_keys_and_defaults(page, heading, known):
    documented = documented_defaults(page, heading)
    assert set(documented) == set(known)
    for name, key in known.declared.items():
        if key.default is not None:
            assert documented[name].lower() == str(key.default).lower(), name


def test_a_declaration_is_all_that_reading_a_new_key_needs():
    mirror = keys.STATE.declared["Loop"]._replace(name="Mirror", default=False)
    offset = keys.TRANSITION.declared["Fade"]._replace(name="Offset", default=0.5, most=1)
    known = keys.Keys(mirror, offset)
    mistakes = Mistakes("f")
    empty, written = (keys.DeclaredFields(data, "", mistakes, known) for data in ({}, {"mirror": True, "Offset": 2}))
    assert (empty["Mirror"], empty["Offset"], written["Mirror"], written["Offset"]) == (False, 0.5, True, 0.5)
    assert mistakes.lines == ["f: Offset: expected a number from 0 to 1, not 2"]
