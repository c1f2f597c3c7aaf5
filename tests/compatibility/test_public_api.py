import pytest
import record
from support.display import require_modules


@pytest.fixture(scope="module")
def present():
    require_modules("moderngl", *record.HOSTS)
    return record.present()


def test_every_recorded_name_signature_and_flag_is_still_there(present):
    assert record.broken(record.recorded(), present) == []


def test_what_has_been_added_is_recorded(present):
    assert sorted({*present} - {*record.recorded()}) == [], "run python tests/compatibility/record.py"


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        ("f(a, b=1, *, c=2, d=None)", True),
        ("f(a=0, b=1, c=2)", True),
        ("g(a, b=1, *, c=2)", False),
        ("f(a, b=1)", False),
        ("f(a, b=5, *, c=2)", False),
        ("f(a, b, *, c=2)", False),
        ("f(a, *, b=1, c=2)", False),
        ("f(a, /, b=1, *, c=2)", False),
        ("f(a, d=0, b=1, *, c=2)", False),
        ("f(a, b=1, *, c=2, d)", False),
    ],
)
def test_a_signature_may_only_grow(now, is_kept):
    assert (record.broken(["f(a, b=1, *, c=2)"], [now]) == []) == is_kept
