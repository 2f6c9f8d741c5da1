"""The library's refinements are true of what OCaml does on generated arguments."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from library_ocaml import needs_ocaml
from library_signatures import (
    KINDS,
    Value,
    installed,
    is_refined,
    library,
    parse,
    split_arrows,
    values,
)
from library_trials import Trial, functions, run_trials

from liquid.syntax import formulas, tree

Scope = dict[str, Any]

# Never called: these act on the machine or on the test's own process, or make ill-typed values.
NOT_CALLED = re.compile(
    r"Sys\.(?!get_).*|Gc\..*|Obj\.(?!Ephemeron).*|Arg\..*|Printexc\..*|Filename\..*temp.*|Digest.*\.file"
    r"|Scanf\.Scanning\..*|Marshal\.from_.*|Random\.(State\.make_)?self_init"
    r"|Stdlib\.(open_.*|exit|invalid_arg|(do_)?at_exit|input_value)"
    r"|(In|Out)_channel\.(with_)?open_.*|(Callback|Domain|Effect|Parsing|Thread)\..*"
    r"|Format\.print_substring.*|Lexing\..*engine|Str\.replace_matched"
    r"|Unix(Labels)?\.(?!(read|(single_)?write|recv|send)(_.*|from|to.*)?$|(gm|local|mk)time).*"
)

# The refinements that no trial reaches, besides those of unchecked values and functors' results.
UNTRIED = re.compile(
    r"Arg\.parse.*|Digest.*\.file|Marshal\.from_(bytes|string)|Stdlib\.(exit|invalid_arg)"
    r"|Printexc\.(raise_with_backtrace|raw_backtrace_length|get_raw_backtrace_slot)"
    r"|(Domain|Gc|Parsing|Thread)\..*|Sys\.(set_)?signal|Obj\.(?!Ephemeron).*"
    r"|Format\.print_substring.*|Unix(Labels)?\.(_exit|exec.*|map_file)|Ephemeron\.Kn\..*_key.*"
)

# An unchecked value cannot be called out of bounds, so it is compared with its checked twin.
CHECKED_TWINS = {
    "Float.unsafe_blit": "Float.Array.blit",
    "Float.unsafe_fill": "Float.Array.fill",
    "Float.unsafe_sub": "Float.Array.sub",
    "Stdlib.unsafe_output_string": "Stdlib.output_substring",
}

CHECK_FAILURES = {"Invalid_argument", "Division_by_zero", "Assert_failure", "Match_failure"}


def divide(x: int, y: int) -> int:
    quotient = abs(x) // abs(y)
    return quotient if (x < 0) == (y < 0) else -quotient


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "mod": lambda x, y: x - y * divide(x, y),
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": operator.and_,
    "||": operator.or_,
    "=>": operator.le,
    "<=>": operator.eq,
    "min": min,
    "max": max,
    "abs": abs,
}


def evaluate(formula: formulas.Formula, scope: Scope) -> Any:
    match formula:
        case formulas.Binary((name,), left, right):
            return FUNCTIONS[name](evaluate(left, scope), evaluate(right, scope))
        case formulas.Name(name):
            return scope[name]
        case formulas.Literal(constant):
            return constant
        case formulas.Projection(record, field):
            return evaluate(record, scope)[field]
        case formulas.Call("old", (inner,)):
            return evaluate(inner, scope["old"])
        case formulas.Call(name, args) if name in FUNCTIONS:
            return FUNCTIONS[name](*(evaluate(arg, scope) for arg in args))
        case formulas.Call(name, (arg,)) if name.startswith("is_"):
            return evaluate(arg, scope)["tag"] == name.removeprefix("is_")
        case formulas.Call(measure, (arg,)):
            return evaluate(arg, scope)[measure]
        case formulas.Unary("not", operand):
            return not evaluate(operand, scope)
        case formulas.Unary("-", operand):
            return -evaluate(operand, scope)
        case formulas.Conditional(condition, then, otherwise):
            return evaluate(then if evaluate(condition, scope) else otherwise, scope)
    raise NotImplementedError(formula)


def bind(types: Sequence[tree.TypeExpr], observed: Sequence[Any]) -> Scope:
    named = tree.TypeNamed | tree.TypeRefined
    return {t.name: x for t, x in zip(types, observed, strict=True) if isinstance(t, named)}


def satisfies(observed: Any, type_: tree.TypeExpr, scope: Scope) -> bool:
    match type_:
        case tree.TypeRefined(name, base, predicate):
            holds = evaluate(predicate, scope | {name: observed})
            return holds and satisfies(observed, base, scope)
        case tree.TypeNamed(_, inner):
            return satisfies(observed, inner, scope)
        case tree.TypeTuple(items) if is_refined(type_):
            return satisfy(observed, items, scope)
        case tree.TypeName(_, args) if is_refined(type_):
            parts = zip(observed["parts"], args, strict=True)
            return all(satisfies(x, arg, scope) for held, arg in parts for x in held)
    return True


def satisfy(observed: Sequence[Any], types: Sequence[tree.TypeExpr], scope: Scope) -> bool:
    scope = scope | bind(types, observed)
    return all(satisfies(x, type_, scope) for x, type_ in zip(observed, types, strict=True))


def result_holds(value: Value, result: Any, scope: Scope) -> bool:
    if not value.has("wraps"):
        return satisfies(result, value.result, scope)
    match value.result:
        case tree.TypeRefined(v, _, formulas.Binary(("=",), formulas.Name(left), ideal)):
            return left == v and (evaluate(ideal, scope) - result) % 2**63 == 0
    return False


def given(callback: tree.TypeExpr, args: Sequence[Any]) -> Scope:
    return bind([arrow.param for arrow in split_arrows(callback)[0]], args)


def failures(value: Value) -> set[str]:
    """The exceptions by which a call may fail its check."""
    if value.has("raises any"):
        return {"Invalid_argument", "Failure"}
    for attribute in value.decl.attributes:
        if attribute.startswith("raises "):
            return {attribute.removeprefix("raises ")}
    return {"Division_by_zero" if value.has("divisor") else "Invalid_argument"}


def faults(value: Value, trials: Sequence[Trial]) -> Iterator[str]:
    """Each way in which the trials contradict the signature, or fail to exercise it."""
    params = [arrow.param for arrow in value.arrows]
    expected = failures(value)
    verdicts = set()
    for trial in trials:
        scope = bind(params, trial.args)
        admitted = satisfy(trial.args, params, scope)
        for position, (*args, answer) in trial.callbacks:
            admitted &= satisfies(
                answer, split_arrows(params[position])[1], scope | given(params[position], args)
            )
        if value.has("bounded") and trial.args[-1] >= 2**30:
            admitted = False
        verdicts.add(admitted)
        if admitted:
            if trial.exception in CHECK_FAILURES | expected:
                yield f"fails although its precondition holds: {trial}"
            elif trial.exception and value.has("total"):
                yield f"raises although it is total: {trial}"
        elif trial.exception not in expected and not value.has("sufficient"):
            yield f"does not fail as declared although its precondition is false: {trial}"
        elif trial.exception in CHECK_FAILURES - expected:
            yield f"fails with an undeclared exception: {trial}"
        after = bind(params, trial.args_afterwards) | {"old": scope}
        if trial.exception is None and not result_holds(value, trial.result, after):
            yield f"returns a value outside its result type: {trial}"
        for position, (*args, _) in trial.callbacks:
            if not satisfy(args, [a.param for a in split_arrows(params[position])[0]], scope):
                yield f"gives its callback a value outside its type: {trial}"
        for old, new in zip(trial.args, trial.args_afterwards, strict=True):
            excuses = {"writes"} if old == new or "hash" in old else {"resizes", "reentrant"}
            if old != new and excuses.isdisjoint(value.decl.attributes):
                yield f"writes without saying so: {trial}"
    is_exact = value.has_precondition and not value.has("sufficient")
    if trials and is_exact and len(verdicts) < 2:
        yield "was not tried on both sides of its precondition"


def first_faults(subjects: Sequence[Value], trials: Sequence[list[Trial]]) -> dict[str, str]:
    found = {v.name: next(faults(v, t), None) for v, t in zip(subjects, trials, strict=True)}
    return {name: fault for name, fault in found.items() if fault}


@needs_ocaml
def test_refinements_hold_in_ocaml(tmp_path: Path) -> None:
    checked = [v for v in values(installed()) if not v.has("unchecked") and any(functions(v))]
    subjects = [v for v in checked if not (v.arrows and NOT_CALLED.fullmatch(v.name))]
    trials = run_trials(subjects, tmp_path)
    found = first_faults(subjects, trials)
    assert not found, "\n".join(f"{name} {fault}" for name, fault in found.items())
    tried = {value.name for value, runs in zip(subjects, trials, strict=True) if runs}
    refined = {value.name for value in checked if is_refined(value.decl.type)}
    formats = {value.name for value in checked if "unprintable" in value.decl.type.span.text}
    formats |= {value.name for value in checked if value.has("deferred")}
    untried = refined - tried - formats  # test_format_strings.py tries the formats
    assert sorted(name for name in untried if not UNTRIED.fullmatch(name)) == []


def test_unchecked_values_ask_what_their_checked_twins_do() -> None:
    def contract(value: Value) -> tuple[list[str], set[str]]:
        shared = {*KINDS, "writes", "sufficient"}.intersection(value.decl.attributes)
        return value.decl.type.span.text.replace("floatarray", "t").split(), shared

    by_name = {value.name: value for value in values(library())}
    for name, value in by_name.items():
        if value.has("unchecked") and not (value.has("sufficient") or value.has("traverses")):
            twin = by_name[CHECKED_TWINS.get(name, name.replace("unsafe_", ""))]
            assert not twin.has("unchecked")
            assert contract(value) == contract(twin), name


PLANTED = {
    "Array.get": (
        "a:'a array -> {i:int | 0 <= i && i <= len a} -> 'a [@@index]",
        "fails although",
    ),
    "Array.make": ("{n:int | 0 < n} -> 'a -> 'a array [@@size]", "does not fail"),
    "Array.fill": (
        "a:'a array -> {p:int | 0 <= p} -> {n:int | 0 <= n && p + n <= len a} -> 'a -> unit"
        " [@@range]",
        "writes without",
    ),
    "Array.iteri": (
        "({i:int | 0 < i} -> 'a -> unit) -> 'a array -> unit",
        "gives its callback",
    ),
    "Buffer.add_char": ("t -> char -> unit", "writes without"),
    "Buffer.clear": ("b:t -> {v:unit | len b = old (len b)} [@@resizes]", "returns a value"),
    "Random.int": ("int -> int", "fails although"),
    "List.filter": ("('a -> bool) -> l:'a list -> {v:'a list | len v < len l}", "returns a value"),
    "List.hd": ("{l:'a list | 0 < len l} -> 'a [@@argument]", "does not fail"),
    "Stdlib.abs": ("int -> {v:int | 0 <= v}", "returns a value"),
    "String.index_opt": ("string -> char -> {i:int | 0 < i} option", "returns a value"),
    "Stdlib.succ": (
        'x:int -> {v:int | v = x + 1} [@@wraps] [@@primitive "%predint"]',
        "returns a value",
    ),
}


@needs_ocaml
def test_wrong_refinements_are_caught(tmp_path: Path) -> None:
    subjects = []
    for name, (signature, _) in PLANTED.items():
        module, short_name = name.split(".")
        subjects += values({module: parse(f"type t\nval {short_name} : {signature}")})
    found = first_faults(subjects, run_trials(subjects, tmp_path))
    for name, (_, fault) in PLANTED.items():
        assert found.get(name, "").startswith(fault), name
