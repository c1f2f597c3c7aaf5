import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.characters import animator_of, tick

import gambol
from gambol.assets.controller.conditions import compile_condition
from gambol.engine.data.controller import Op

NAMES = {"A": (Op.PARAMETER, 0.0), "B": (Op.PARAMETER, 1.0), "Höhe": (Op.PARAMETER, 2.0), "Hurt": (Op.TRIGGER, 0.0)}
BINARY = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.LESS: operator.lt,
    Op.LESS_EQUAL: operator.le,
    Op.GREATER: operator.gt,
    Op.GREATER_EQUAL: operator.ge,
    Op.EQUAL: operator.eq,
    Op.NOT_EQUAL: operator.ne,
    Op.AND: lambda a, b: bool(a and b),
    Op.OR: lambda a, b: bool(a or b),
}


def evaluate(text, parameters=(0, 0, 0), hurt=False):
    condition, causes = compile_condition(text, NAMES)
    assert causes == []
    stack = []
    for op, operand in condition.program:
        if op in BINARY:
            stack[-2:] = [float(BINARY[op](*stack[-2:]))]
        elif op in (Op.NEGATE, Op.NOT):
            stack[-1] = -stack[-1] if op == Op.NEGATE else float(not stack[-1])
        else:
            stack.append(operand if op == Op.NUMBER else hurt if op == Op.TRIGGER else parameters[int(operand)])
    (result,) = stack
    return result


def chains(items, operators):
    links = st.lists(st.tuples(st.sampled_from(operators), items), max_size=3)
    return st.builds(lambda first, rest: " ".join([first, *(" ".join(link) for link in rest)]), items, links)


_atoms = st.sampled_from(["A", "B", "Höhe", "Hurt", "0", "1", ".5", "2.", "1e1", "True", "-A", "- -B", "+2", "B / 4"])
_sums = chains(_atoms | chains(_atoms, ["+", "<"]).map("({})".format), ["+", "-", "*"])
_comparisons = chains(_sums, ["<", "<=", ">", ">=", "==", "!="])
_logic = chains(_comparisons | _comparisons.map("not {}".format), ["and", "or"])
_conditions = chains(_logic | _logic.map("not ({})".format), ["and", "or"])


@settings(max_examples=60)
@given(_conditions, st.tuples(*[st.sampled_from([0.0, 0.5, 1.0, -2.0])] * 3), st.booleans())
def test_conditions_mean_what_they_do_in_python(text, parameters, hurt):
    expected = bool(eval(text, dict(zip(NAMES, (*parameters, hurt), strict=True))))
    assert bool(evaluate(text, parameters, hurt)) == expected
    symbols = text.replace("and", "&&").replace("or", "||").replace("not ", "!")
    assert bool(evaluate(symbols, parameters, hurt)) == expected


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3 > 2 > 1", 1),
        ("(3 > 2) > 1", 0),
        ("1 < 2 + 1 < 4 < 3", 0),
        ("8 / 4 / 2", 1),
        ("1 - 2 - 3", -4),
        ("not 1 == 2", 1),
        ("1 or 0 and 0", 1),
        ("0 == !1 && 0", 0),
        ("TRUE AND Not false", 1),
    ],
)
def test_precedence_and_association_are_the_usual_ones(text, value):
    assert evaluate(text) == value


def test_a_long_flat_chain_is_not_nesting():
    assert evaluate(" + ".join(["1"] * 20_000)) == 20_000
    assert evaluate(" <= ".join(["A"] * 20_000)) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hurt", 'no parameter "hurt"; did you mean "Hurt"?'),
        ("A = 1", 'at column 3 of "A = 1"; did you mean "=="?'),
        ("A > 0,5", 'did you mean "."?'),
        ("A >", "at the end of"),
        ("(A > 1", 'the ")" that closes column 1'),
        ("A B", "expected an operator"),
        ("A ** 2", 'not "*"'),
        ("A > 1e999", "a finite number"),
        ("A.real", 'not "."'),
        ("(" * 10_000 + "A" + ")" * 10_000, "expression_depth"),
        ("!" * 10_000 + "A", "expression_depth"),
        ("-" * 10_000 + "A", "expression_depth"),
        ("0 < (" * 60 + "A" + ") < 1" * 60, "too many chained comparisons"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_condition_is_refused_with_its_cause(text, cause):
    assert cause in compile_condition(text, NAMES)[1][0]


@pytest.mark.parametrize("name", ["गति", "ความเร็ว", "Ho\u0308he", "速度", "col·lecció", "℘", "a‿b", "x²"])
def test_any_identifier_is_a_name(name):
    condition, causes = compile_condition(f"not{chr(160)}{name}>1", {name: (Op.PARAMETER, 3.0)})
    assert (causes, condition.program[0]) == ([], (Op.PARAMETER, 3.0))


@pytest.mark.parametrize("name", ["Not", "OR", "And", "true", "FALSE"])
def test_so_is_a_word_of_the_language_that_python_spells_otherwise(name):
    controller = {
        "Parameters": {name: False},
        "States": [{"Name": "A"}, {"Name": "B"}],
        "Transitions": [{"From": "A", "To": "B", "When": f"{name} AND NOT False"}],
    }
    animator = animator_of(gambol.sample_model(), controller=controller)
    tick(0.1)
    assert animator.state == "A"
    animator.set(name, True)
    tick(0.1)
    assert animator.state == "B"


def test_an_accent_may_be_spelled_either_way():
    assert evaluate("Ho\u0308he", (0, 0, 7)) == 7
