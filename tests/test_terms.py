"""Terms simplify as they are built. Simplifying must never change a value."""

import itertools
import random

import pytest

from liquid.logic import terms
from liquid.logic.nonlinear import linear_facts
from liquid.logic.notation import show
from liquid.solve.smt import Smt


def truncated(x, y):
    return abs(x) // abs(y) * (1 if x * y > 0 else -1)


def random_integer(rng, variables, depth):
    """A term, and the function that it should compute."""
    if depth == 0 or rng.random() < 0.2:
        index, constant = rng.randrange(len(variables)), rng.randint(-4, 4)
        if rng.random() < 0.7:
            return variables[index], lambda values: values[index]
        return terms.number(constant), lambda _: constant
    (a, f), (b, g) = (random_integer(rng, variables, depth - 1) for _ in range(2))
    k = rng.choice([-3, -1, 1, 2, 4])
    c, h = random_formula(rng, variables, depth - 1)
    return rng.choice([
        (terms.add(a, b), lambda v: f(v) + g(v)),
        (terms.subtract(a, b), lambda v: f(v) - g(v)),
        (terms.multiply(a, terms.number(k)), lambda v: f(v) * k),
        (terms.divide(a, terms.number(k)), lambda v: truncated(f(v), k)),
        (terms.modulo(a, terms.number(k)), lambda v: f(v) - k * truncated(f(v), k)),
        (terms.choose(c, a, b), lambda v: f(v) if h(v) else g(v)),
    ])  # fmt: skip


def random_formula(rng, variables, depth):
    if depth == 0 or rng.random() < 0.5:
        (a, f), (b, g) = (random_integer(rng, variables, depth) for _ in range(2))
        op = rng.choice(["<", "<=", "=", "<>", ">", ">="])
        python = {"=": "==", "<>": "!="}.get(op, op)
        return terms.relate(op, a, b), lambda v: eval(f"{f(v)} {python} {g(v)}")
    (p, f), (q, g), (r, h) = (random_formula(rng, variables, depth - 1) for _ in range(3))
    return rng.choice([
        (terms.conjoin([p, q]), lambda v: f(v) and g(v)),
        (terms.disjoin([p, q]), lambda v: f(v) or g(v)),
        (terms.negate(p), lambda v: not f(v)),
        (terms.equal(p, q), lambda v: f(v) == g(v)),
        (terms.relate("<", p, q), lambda v: f(v) < g(v)),
        (terms.choose(p, q, r), lambda v: g(v) if f(v) else h(v)),
    ])  # fmt: skip


def test_substitution_and_z3_agree_with_direct_evaluation():
    rng = random.Random(0)
    supply = terms.Variables()
    variables = [supply.fresh() for _ in range(3)]
    smt = Smt(supply)
    assert smt.satisfiable()
    for _ in range(600):
        formula, meaning = random_formula(rng, variables, 2)
        values = [rng.randint(-6, 6) for _ in variables]
        mapping = dict(zip(variables, map(terms.number, values), strict=True))
        assert terms.substitute(formula, mapping) is terms.truth(meaning(values)), formula
        bindings = "".join(f"({x.text} {value.text})" for x, value in mapping.items())
        assert smt.values([f"(let ({bindings}) {formula.text})"]) == [not meaning(values)], formula


@pytest.mark.parametrize("operation", [terms.multiply, terms.divide, terms.modulo])
def test_the_linear_facts_of_an_operation_are_true(operation):
    supply = terms.Variables()
    x, y = supply.fresh(), supply.fresh()
    facts = linear_facts(operation(x, y))
    assert facts is not terms.TRUE
    for a, b in itertools.product(range(-9, 10), repeat=2):
        if b or operation is terms.multiply:
            assert terms.substitute(facts, {x: terms.number(a), y: terms.number(b)}) is terms.TRUE


def test_comparisons_are_shown_as_a_person_would_write_them():
    supply = terms.Variables()
    n, i = supply.fresh(), supply.fresh()
    one, zero = terms.ONE, terms.ZERO
    examples = {
        "i + 1 < n": terms.less(terms.add(i, one), n),
        "i < n": terms.at_most(terms.add(i, one), n),
        "i <= n + 1": terms.at_most(terms.subtract(i, one), n),
        "0 <= i": terms.relate(">=", i, zero),
        "0 < i": terms.relate(">=", i, one),
        "-1 <= i": terms.relate(">", i, terms.number(-2)),
        "i < 0": terms.less(i, zero),
        "i <> 0": terms.relate("<>", zero, i),
        "i = n - 1": terms.equal(n, terms.add(i, one)),
        "2 * i <= n": terms.at_most(terms.add(i, i), n),
        "(n + i) / 2 < n": terms.less(terms.divide(terms.add(i, n), terms.number(2)), n),
    }
    assert [show(term, {n: "n", i: "i"}.get) for term in examples.values()] == list(examples)
