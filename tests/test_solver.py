"""The tuned solver against the textbook loop, on random Horn systems and on real programs."""

import random
from pathlib import Path

import pytest

from benchmarks.textbook import Textbook, living
from liquid.base.source import Source, Span
from liquid.driver import inputs
from liquid.driver.program import Program
from liquid.driver.units import Unit
from liquid.logic import terms
from liquid.logic.horn import (
    Check,
    Clause,
    Goal,
    KApp,
    KVar,
    Region,
    Role,
    Subject,
    System,
)
from liquid.logic.qualifiers import Hole, Qualifier
from liquid.options import Options
from liquid.refine.encoding import Encoding
from liquid.report import Kind
from liquid.solve.fixpoint import Fixpoint
from liquid.solve.solver import Solver

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


def random_system(rng):
    """Unknowns over one or two integers and a shared variable, with random affine flows."""
    system = System()
    fresh, region = system.variables.fresh, Region()
    n = fresh()
    scope = system.root.bind([n]).assume(terms.at_most(terms.ZERO, n))
    for index in range(rng.randint(1, 4)):
        params = tuple(fresh() for _ in range(rng.randint(1, 2)))
        values = [Subject("", {"int": param}) for param in params]
        ambient = [Subject("n", {"int": n})]
        kvar = KVar(index, Role.FUNCTION, params, scope, values, [], ambient.copy, (), region)
        system.kvars.append(kvar)

    def term(known):
        parts = [
            (each, rng.choice([1, 1, 1, -1, 2])) for each in rng.sample(known, rng.randint(0, 1))
        ]
        return terms.weighted_sum(parts, rng.randint(-1, 2))

    def comparison(known):
        return terms.relate(
            rng.choice(["<", "<=", "=", "<>", ">="]), rng.choice(known), term(known)
        )

    def body(uses):
        context, known = scope, [n]
        for kvar in rng.choices(system.kvars, k=uses):
            args = [fresh() for _ in kvar.params]
            context, known = context.bind(args).assume(KApp(kvar, args)), known + args
        return context.assume(comparison(known) if rng.random() < 0.7 else terms.TRUE), known

    for index in range(rng.randint(2, 8)):
        context, known = body(rng.randint(0, 2) if index else 0)
        head = rng.choice(system.kvars)
        system.clauses.append(Clause(context, KApp(head, [term(known) for _ in head.params])))
    check = Check(Kind.ASSERT, Span(Source("random", b""), 0, 0))
    for _ in range(4):
        context, known = body(1)
        system.goals.append(Goal(context, comparison(known), check))
    return system


def qualifiers(system):
    v, x = system.variables.fresh(), system.variables.fresh()
    value, other = Hole((("int", v),), is_value=True), Hole((("int", x),))
    operators = ["<", "<=", "<>", ">=", ">"]
    found = [Qualifier(terms.relate(op, v, x), (value, other)) for op in operators]
    found += [
        Qualifier(terms.relate(op, v, terms.number(c)), (value,))
        for op in operators
        for c in (0, 2)
    ]
    return [*found, Qualifier(terms.equal(terms.modulo(v, terms.number(2)), terms.ZERO), (value,))]


def assert_same_solution(system, make_solver, rng):
    rng.shuffle(system.clauses)
    solver = make_solver()
    textbook = Textbook(system, lambda kvar: living(solver.strategies.simple(kvar)))
    assert all(terms.FALSE in candidates for candidates in textbook.solution.values())
    expected = textbook.solve(rng.sample(system.clauses, len(system.clauses)))
    solver.fixpoint.solve(system.kvars)  # all of them: no slicing
    for kvar in system.kvars:
        tuned = terms.conjoin(solver.solution(kvar))
        same = terms.equal(tuned, terms.conjoin(expected[kvar]))
        assert textbook.implied(system.root, [same]) == [True], kvar
    return solver, textbook


@pytest.mark.parametrize("seed", range(60))
def test_both_solvers_agree_on_random_systems_in_any_order(seed):
    rng = random.Random(seed)
    system = random_system(rng)
    candidates = qualifiers(system)
    for _ in range(2):
        assert_same_solution(system, lambda: Solver(system, candidates, [], discover=False), rng)


@pytest.mark.parametrize("name", ["dotprod", "bcopy", "bsearch", "isort", "queens"])
def test_both_solvers_agree_on_programs(name):
    options = Options(discover=False, ideal=True)
    program = Program([Unit.alone(inputs.load(str(BENCHMARKS / f"{name}.ml"), options))], options)
    problem = program.whole().problem(Encoding(ideal=True))
    system = problem.constraints.system
    solver, textbook = assert_same_solution(
        system, lambda: problem.solver(keep=lambda _: True), random.Random(name)
    )
    assert solver.smt.queries < textbook.smt.queries


@pytest.mark.parametrize("most, expected", [(None, None), (137, 140), (500, None)])
def test_a_family_of_bounds_does_not_take_a_query_for_each(most, expected):
    system = System()
    v, x = system.variables.fresh(), system.variables.fresh()
    kvar = KVar(
        0, Role.FUNCTION, (v,), system.root, [Subject("", {"int": v})], [], list, (), Region()
    )
    fact = terms.TRUE if most is None else terms.at_most(x, terms.number(most))
    system.kvars.append(kvar)
    system.clauses.append(Clause(system.root.bind([x]).assume(fact), KApp(kvar, [x])))
    hole = Hole((("int", v),), is_value=True)
    bounds = {k: terms.at_most(v, terms.number(k)) for k in range(0, 200, 10)}
    solver = Solver(system, [Qualifier(each, (hole,)) for each in bounds.values()], [], False)
    assert solver.solution(kvar) == ([bounds[expected]] if expected else [])
    assert expected or solver.smt.queries <= 4


def filling_loop(guarded, written=0):
    """`for i = 0 to n - 1 do a.(i) <- written done`, where κ(j, e, i) says that a.(j) may be e
    when iteration i starts. The goal is that every element is 0 after the loop."""
    system = System()
    n, *params = [system.variables.fresh() for _ in range(4)]
    scope = system.root.bind([n])
    values = [Subject("", {"int": each}) for each in params]
    kvar = KVar(0, Role.RECURSION, tuple(params), scope, values, [], list, (), Region())
    kvar.guards = [terms.less(params[0], params[2])] if guarded else ()
    system.kvars.append(kvar)
    j, e, i = [system.variables.fresh() for _ in params]
    start = scope.bind([j, e, i]).assume_all([terms.at_most(terms.ZERO, j), terms.less(j, n)])
    head = start.assume(KApp(kvar, [j, e, i]))
    stored = terms.choose(terms.equal(j, i), terms.number(written), e)
    system.clauses += [
        Clause(start, KApp(kvar, [j, e, terms.ZERO])),
        Clause(head.assume(terms.less(i, n)), KApp(kvar, [j, stored, terms.add(i, terms.ONE)])),
    ]
    check = Check("assert", Span(Source("filling", b""), 0, 0))
    system.goals.append(Goal(head.assume(terms.at_most(n, i)), terms.equal(e, terms.ZERO), check))
    return system


@pytest.mark.parametrize(
    "strategy", ["simple", "_with_all_constants", "affine", "exhaustive", "split", "products"]
)
@pytest.mark.parametrize("written", [0, 1])
def test_every_strategy_keeps_candidates_under_a_guard(strategy, written):
    system = filling_loop(True, written)
    solver = Solver(system, qualifiers(system), [])
    fixpoint = Fixpoint(solver.smt, solver.premises, getattr(solver.strategies, strategy))
    (kvar,), (goal,) = system.kvars, system.goals
    fixpoint.solve([goal.context])
    assert [case.guard for case in fixpoint.solution[kvar].cases] == [terms.TRUE, *kvar.guards]
    assert fixpoint.prover.implies(goal.context, goal.claim) == (written == 0)


@pytest.mark.parametrize("guarded", [True, False])
def test_the_first_strategy_needs_the_guard_to_prove_a_filling_loop(guarded):
    system = filling_loop(guarded)
    failures = Solver(system, qualifiers(system), []).first_strategy(system.goals)
    assert bool(failures) != guarded


@pytest.mark.parametrize("seed", range(60))
def test_slicing_changes_no_answer_and_elimination_loses_none(seed):
    system = random_system(random.Random(seed))
    candidates = qualifiers(system)
    sliced = Solver(system, candidates, [], discover=False)
    failed = {failure.goal for failure in sliced.prove()}
    textbook = Textbook(system, lambda kvar: living(sliced.strategies.exhaustive(kvar)))
    textbook.solve(system.clauses)
    assert failed == {g for g in system.goals if textbook.implied(g.context, [g.claim]) != [True]}
    assert {failure.goal for failure in Solver(system, candidates, []).prove()} <= failed


@pytest.mark.parametrize("seed", range(60))
def test_spacer_never_refutes_what_elimination_proves(seed):
    import z3

    from liquid.logic.chc import horn_clauses

    system = random_system(random.Random(seed))
    failed = {failure.goal for failure in Solver(system, qualifiers(system), []).prove()}
    system.goals = [goal for goal in system.goals if goal not in failed]
    spacer = z3.SolverFor("HORN", ctx=z3.Context())
    spacer.set("rlimit", 300_000)
    spacer.from_string(horn_clauses(system))
    assert spacer.check() != z3.unsat
