"""Declared measures: that they are total and terminate, and what sort of value each yields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.specs.predicates import FUNCTIONS, check_closed, complaint, type_of_part
from liquid.specs.variants import constructor_of, takes_a_tuple
from liquid.syntax import formulas, tree
from liquid.syntax.formulas import Formula
from liquid.typed import tree as typed
from liquid.typed.declarations import check_distinct
from liquid.typed.formats import UNPRINTABLE, UNSCANNABLE
from liquid.typed.members import pattern_arguments
from liquid.typed.types import (
    BOOL,
    CHAR,
    GENERIC,
    INT,
    Con,
    Constructor,
    Product,
    Type,
    TypeDecl,
    TypeVar,
    at_instance,
    representation,
)
from liquid.typed.unification import describe
from liquid.typed.walk import nodes

_INTEGER_MEASURES = ("tag", "origin", "dim", "dim1", "dim2", "dim3", UNPRINTABLE, UNSCANNABLE)
_RESERVED = frozenset((*FUNCTIONS, *_INTEGER_MEASURES, "empty"))
_SHAPE = "a constructor whose arguments are variables, `_` or tuples of these"

Key = tuple[str, TypeDecl]
Result = typed.Sort | TypeVar  # an element is known by its type parameter


class _Case(Record):
    names: tuple[typed.Names, ...]
    variables: dict[str, Type]
    body: Formula


def read_measures(
    written: dict[Key, tree.Measure], others: Sequence[typed.Measure]
) -> tuple[typed.Measure, ...]:
    """The measures of one file, which may mention each other and the `others`."""
    cases = {key: _read_cases(syntax, key[1]) for key, syntax in written.items()}
    known: dict[Key, Result] = {
        (each.name, each.decl): each.sort
        for each in others
        if each.sort != "element" and (each.name, each.decl) not in written
    }
    _infer_sorts(cases, known)
    return tuple(
        typed.Measure(
            *key,
            "element" if isinstance(sort := known[key], TypeVar) else sort,
            {each: typed.MeasureCase(case.names, case.body) for each, case in cases[key].items()},
            syntax.span,
        )
        for key, syntax in written.items()
    )


def _read_cases(measure: tree.Measure, decl: TypeDecl) -> dict[Constructor, _Case]:
    if measure.name in _RESERVED:
        message = f"`{measure.name}` is a built-in function, so it cannot name a measure"
        raise InputError(message, measure.name_span)
    constructors = decl.constructors or ()
    cases: dict[Constructor, _Case] = {}
    for written in measure.cases:
        for pattern in written.patterns:
            if isinstance(pattern, tree.PConstruct):
                constructor = constructor_of(decl, pattern.path[-1], pattern.span)
                if constructor in cases:
                    raise InputError(f"`{constructor.name}` already has a case", pattern.span)
                cases[constructor] = _read_case(constructor, pattern, written.body)
            elif isinstance(pattern, tree.PAny):
                if pattern is not measure.cases[-1].patterns[-1]:
                    raise InputError("`_` must be a measure's last pattern", pattern.span)
                _check_body(written.body, {})
                for each in constructors:
                    cases.setdefault(each, _Case(("",) * len(each.args), {}, written.body))
            else:
                raise InputError(f"a measure's pattern must be `_`, or {_SHAPE}", pattern.span)
    if missing := ", ".join(f"`{each.name}`" for each in constructors if each not in cases):
        message = f"the measure `{measure.name}` has no case for {missing}"
        raise InputError(message, measure.name_span)
    return {each: cases[each] for each in constructors}


def _read_case(constructor: Constructor, pattern: tree.PConstruct, body: Formula) -> _Case:
    args = pattern_arguments(pattern, constructor, not takes_a_tuple(constructor))
    bound = [(p.name, p.span) for p in nodes(pattern) if isinstance(p, tree.PVariable)]
    check_distinct(bound, "variable")
    variables: dict[str, Type] = {}
    names = [_bind(*pair, variables) for pair in zip(args, constructor.args, strict=True)]
    _check_body(body, variables)
    return _Case(tuple(names), variables, body)


def _bind(pattern: tree.Pattern, type: Type, variables: dict[str, Type]) -> typed.Names:
    match pattern, representation(type):
        case tree.PAny(), _:
            return ""
        case tree.PVariable(name), _:
            variables[name] = type
            return name
        case tree.PTuple(items), Product(types) if len(items) == len(types):
            return tuple([_bind(*pair, variables) for pair in zip(items, types, strict=True)])
        case tree.PTuple(items), TypeVar():  # the measure is only for such an instance
            return tuple([_bind(item, TypeVar(GENERIC), variables) for item in items])
        case tree.PTuple(items), _:
            message = f"this pattern has {len(items)} components, but its type is"
            raise InputError(f"{message} {describe(type)[0]}", pattern.span)
    raise InputError(f"a measure's pattern cannot be nested: it must be {_SHAPE}", pattern.span)


def _check_body(body: Formula, variables: dict[str, Type]) -> None:
    check_closed(body, variables, "a measure can mention only the variables of its pattern")
    for node in nodes(body):
        match node:
            case formulas.Projection() | formulas.Call("fst" | "snd"):
                type_of_part(node, variables, mutable=False)
            case formulas.Call(function, args) if function not in FUNCTIONS:
                if len(args) > 1 or not type_of_part(args[0], variables, mutable=False):
                    what = "one variable of the pattern, or a part of one"
                    raise InputError(f"here `{function}` can be applied only to {what}", node.span)
            case formulas.Binary(("/" | "mod",), _, divisor):
                value = divisor.value if isinstance(divisor, formulas.Literal) else 0
                if value == 0 or value is True:
                    message = "a measure can divide only by a constant other than zero"
                    raise InputError(message, divisor.span)


def _infer_sorts(measures: dict[Key, dict[Constructor, _Case]], known: dict[Key, Result]) -> None:
    """Gives each measure the sort of its first result that has a known one, or else `int`."""

    def results(key: Key) -> Iterator[tuple[Formula, Result]]:
        for case in measures[key].values():
            yield from _results(case.body, case.variables, known)

    def settle() -> bool:
        before = len(known)
        for key in measures:
            if key not in known and (first := next(results(key), None)):
                known[key] = first[1]
        return len(known) > before

    while settle():
        pass
    for key in measures:
        known.setdefault(key, "int")
    for key in measures:
        for formula, sort in results(key):
            if sort != known[key]:
                other = f"elsewhere `{key[0]}` yields {_shown(known[key])}"
                raise complaint(formula, f"is {_shown(sort)}, but {other}")


def _results(
    body: Formula, variables: dict[str, Type], known: dict[Key, Result]
) -> Iterator[tuple[Formula, Result]]:
    """The formulas whose value may be the body's, if their sorts are known."""
    if type := type_of_part(body, variables, mutable=False):
        yield body, _sort_of_type(type, body)
        return
    match body:
        case formulas.Conditional(_, left, right) | formulas.Call("min" | "max", (left, right)):
            yield from _results(left, variables, known)
            yield from _results(right, variables, known)
        case formulas.Literal(value):
            yield body, "bool" if isinstance(value, bool) else "int"
        case formulas.Name("empty") | formulas.Call("singleton" | "union" | "inter" | "diff"):
            yield body, "set"
        case formulas.Unary("-") | formulas.Binary(("+" | "-" | "*" | "/" | "mod",)):
            yield body, "int"
        case formulas.Call("abs"):
            yield body, "int"
        case formulas.Unary() | formulas.Binary() | formulas.Call("mem" | "subset"):
            yield body, "bool"
        case formulas.Call(function, (arg,)):
            measured = type_of_part(arg, variables, mutable=False)
            if measured and (sort := _sort_of_call(function, measured, known, body)):
                yield body, sort


def _sort_of_call(name: str, arg: Type, known: dict[Key, Result], call: Formula) -> Result | None:
    arg = representation(arg)
    if not isinstance(arg, Con):
        return None
    if sort := known.get((name, arg.decl)):
        return _sort_of_type(at_instance(sort, arg), call) if isinstance(sort, TypeVar) else sort
    if any(name == f"is_{each.name}" for each in arg.decl.constructors or ()):
        return "bool"
    return "int" if name in _INTEGER_MEASURES else None


def _sort_of_type(type: Type, formula: Formula) -> Result:
    found = representation(type)
    if isinstance(found, TypeVar):
        return found
    if isinstance(found, Con) and found.decl in (INT, CHAR, BOOL):
        return "bool" if found.decl is BOOL else "int"
    sorts = "an integer, a boolean, a set or a value of a type parameter"
    raise complaint(formula, f"has type {describe(type)[0]}, but a measure must yield {sorts}")


def _shown(sort: Result) -> str:
    if isinstance(sort, TypeVar):
        return f"a value of type {describe(sort)[0]}"
    return {"int": "an integer", "bool": "a boolean", "set": "a set"}[sort]
