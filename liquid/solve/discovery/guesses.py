"""Guards and conserved sums for a κ, read off its own clauses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import gcd

from liquid.logic.horn import Clause, KApp, KVar, Subject
from liquid.logic.qualifiers import is_size
from liquid.logic.sets import compares_sets
from liquid.logic.terms import (
    Linear,
    Substitution,
    Term,
    Var,
    conjoin,
    constant_value,
    negate,
    substitute,
    subterms,
    subtract,
    weighted_sum,
)

MAX_GUARDS = 8
MAX_FORMS = 6


def guards(kvar: KVar, clauses: Sequence[Clause], formals: Sequence[Var]) -> list[Term]:
    """The conditions that a κ's clauses branch on, where its formals can express them."""
    flags: list[Term] = [each for each in kvar.params if each.is_bool]
    atoms, paths = dict.fromkeys(flags), dict[Term, None]()
    for clause in clauses:
        steps = clause.context.beyond(kvar.scope)
        for use in (clause.head, *_uses(kvar, clause)):
            names = {a: p for p, a in zip(kvar.params, use.args, strict=True) if isinstance(a, Var)}
            visible = names.keys() | formals[len(kvar.params) :]
            facts = [s.fact for s in steps if not s.binds and not isinstance(s.fact, KApp)]
            facts = [each for each in facts if each.variables <= visible]
            sayable = [substitute(fact, names) for fact in facts if not compares_sets(fact)]
            for atom in (each for fact in sayable for each in _atoms(fact)):
                if negate(atom) not in atoms:
                    atoms[atom] = None
            if (path := conjoin(sayable)).op == "and":
                paths[path] = None
    both_ways = [side for atom in atoms for side in (atom, negate(atom))]
    return list(dict.fromkeys([*both_ways[: MAX_GUARDS - 2], *paths]))[:MAX_GUARDS]


def conserved(kvar: KVar, clauses: Sequence[Clause], exact: Substitution) -> list[Subject]:
    """Sums that an iteration conserves, such as `i + n` if it increments i and decrements n."""
    forms: dict[Term, None] = {}
    for clause in clauses:
        for use in _uses(kvar, clause):
            changes = zip(kvar.params, clause.head.args, use.args, strict=True)
            steps = [
                (p, constant_value(substitute(subtract(new, old), exact)))
                for p, new, old in changes
                if p.is_integer
            ]
            for (x, a), (y, b) in combinations([(p, step) for p, step in steps if step], 2):
                factor = gcd(a, b) * (1 if b > 0 else -1)
                forms[weighted_sum([(x, b // factor), (y, -a // factor)])] = None
    signed = [weighted_sum([(form, sign)]) for form in list(forms)[:MAX_FORMS] for sign in (1, -1)]
    return [Subject("", {"int": form}) for form in signed]


def integers(subjects: Sequence[Subject]) -> list[Term]:
    terms = [t for each in subjects for measure, t in each.measures.items() if is_size(measure, t)]
    atoms = [atom for term in terms for atom in (term.args if term.op == "+" else [term])]
    return list(dict.fromkeys(atoms))


def _uses(kvar: KVar, clause: Clause) -> Iterator[KApp]:
    for step in clause.context.beyond(kvar.scope):
        if isinstance(step.fact, KApp) and step.fact.kvar is kvar:
            yield step.fact


def _atoms(fact: Term) -> list[Term]:
    return [each for each in subterms(fact) if each.is_bool and isinstance(each, Linear | Var)]
