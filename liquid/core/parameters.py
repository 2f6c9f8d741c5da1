"""When a curried function matches its parameters, and evaluates their defaults.

Before OCaml 5.2, a pattern that can fail or read is matched as soon as it is passed, and a default
waits for the next such one, or before 5.1 for one with an alias. From 5.2 on, both wait for all the
parameters written with them.
"""

from __future__ import annotations

from collections.abc import Sequence

from liquid.base.record import Record
from liquid.core.patterns import is_inert
from liquid.typed import tree as typed

Stages = tuple[int, ...]  # after how many arguments the function does something, in order


class Curried(Record):
    params: Sequence[typed.Param]
    body: typed.Expr
    versions: Sequence[Stages]  # all that differ


def curried(function: typed.Fun) -> Curried:
    """The function, as one with those that it yields at once."""
    params, body = list(function.params), function.body
    barriers = set()  # see ml/defaults.py
    while True:
        match body:
            case typed.Block((), typed.Fun((first, *_)) as inner) if any(map(_is_timed, params)):
                if params[-1].ends_function and not first.of_cases:
                    break
                barriers.add(len(params))
                body = inner
            case typed.Fun(more, inner_body):
                params, body = [*params, *more], inner_body
            case _:
                break
    numbered = list(enumerate(params, 1))
    timed = [count for count, param in numbered if _is_timed(param)]
    if not timed:
        return Curried(params, body, [(len(params),)])

    def stages(stops: set[int]) -> Stages:
        later = sorted({*stops, len(params)})
        return tuple(sorted({later[-1], *[next(s for s in later if s >= n) for n in timed]}))

    old = barriers | {count for count, param in numbered if not is_inert(param.pattern)}
    oldest = old | {count for count, param in numbered if param.aliased and not param.default}
    written = {count for count, param in numbered if param.ends_function}
    # `fun x -> function ...` has two parameters, but not if the `function` is in parentheses.
    with_cases = written - {count - 1 for count, param in numbered if param.of_cases}
    versions = map(stages, (oldest, old, written, with_cases))
    return Curried(params, body, list(dict.fromkeys(versions)))


def _is_timed(param: typed.Param) -> bool:
    """Whether it shows when the parameter is bound."""
    match param.default:
        case None | typed.Constant() | typed.Variable() | typed.Fun():
            return not is_inert(param.pattern)
        case typed.Construct(_, ()) | typed.ListLiteral((), None):
            return not is_inert(param.pattern)
    return True
