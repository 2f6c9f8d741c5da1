"""From a failure to what a person needs to know of it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from liquid.base.source import Span, readable
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.typed.tree import Binder
from liquid.witness.interpreter import Outcome
from liquid.witness.notation import integer_text, show
from liquid.witness.values import Activation, Failure, Function, Value, Wrap
from liquid.witness.witness import Witness

MAX_CALLS = 8
MAX_VALUES = 5
LONGEST_QUOTE = 40  # characters


def explain(
    failure: Failure,
    wrap: Wrap | None,
    text: tuple[str, str],
    files: tuple[str, ...],
    handler: Span | None,
    rivals: tuple[Check, ...],
) -> Witness:
    """Makes the witness of a failure. `text` is the run's `setup` and `call`, and `wrap` the
    operation that is to blame."""
    message = failure.message
    if wrap:
        message += f", after {_wrap_around(wrap, failure.check.span)}"
    calls, values = _calls(failure.stack), _values(failure)
    catch = (handler, _interception(failure.check, handler)) if handler else None
    return Witness(*text, message, calls, values, bool(wrap), files, catch, rivals)


def obstacle(outcome: Outcome) -> str:
    """Why a run did not get past the top level. It gives no line, since a slice's result is kept
    when other definitions move."""
    span = outcome.cut_at.span if outcome.cut_at else None
    first = readable(" ".join(span.text.split())) if span else ""
    quoted = first if len(first) <= LONGEST_QUOTE else f"{first[:LONGEST_QUOTE].rstrip()} ..."
    if outcome.ending == "abandoned":
        return f"the top level could not be run past `{quoted}`: {outcome.detail}"
    ending = {"failed": "fails", "exited": "exits"}.get(outcome.ending, f"raises {outcome.detail}")
    return f"the top level {ending} first, at `{quoted}`"


def _interception(check: Check, handler: Span) -> str:
    """What becomes of a failure that does not end the run."""
    keyword = re.search(r"\b(try|match)\b", handler.text)
    place = f"the `{keyword[1]}` on {_line(handler, check.span)}" if keyword else "a handler"
    if check.unchecked:
        return f"OCaml does not test this operation, so {place} cannot catch that"
    return f"{place} catches that"


def _line(span: Span, seen_from: Span) -> str:
    file = f" of {span.source.path}" * (span.source is not seen_from.source)
    return f"line {span.source.position(span.start)[0]}{file}"


def _wrap_around(wrap: Wrap, seen_from: Span) -> str:
    span, result = wrap.site.span, integer_text(wrap.result)
    if span is None:
        return f"`{wrap.site.name}` wraps around to {result}"
    line = _line(span, seen_from)
    return f"`{span.snippet}` on {line} wraps around: {wrap.operation} is {result}"


def _calls(stack: Sequence[Activation]) -> tuple[tuple[str, Span], ...]:
    """Lists each function on the stack where it was first called, or an entry where defined."""
    calls: dict[object, tuple[str, Span]] = {}
    for each in stack:
        if each.layout.span and (each.layout.name or each.layout.span.text):  # the user wrote it
            calls.setdefault(
                each.layout, (each.layout.name or "fun", each.called_at or each.layout.span)
            )
    chain = list(calls.values())
    return tuple(chain if len(chain) <= MAX_CALLS else [*chain[:2], *chain[2 - MAX_CALLS :]])


def _values(failure: Failure) -> tuple[tuple[str, str], ...]:
    """The variables that the failing expression mentions."""
    span = failure.check.span
    if not failure.stack or (failure.check.kind is Kind.SPEC and not failure.check.arguments):
        return ()
    innermost, text = failure.stack[-1], span.text
    if failure.check.kind is Kind.MATCH:
        text = re.split(r"\bwith\b|\|", text)[0]
    visible: dict[str, tuple[Binder, Value]] = {}
    for binder, slot in sorted(innermost.layout.slots.items(), key=lambda item: item[0].span.start):
        value = innermost.frame[slot]
        before = binder.span.source is not span.source or binder.span.end <= span.start
        if binder.name and before and value is not None:
            visible[binder.name.rpartition(".")[2]] = binder, value
    words = dict.fromkeys(re.findall(r"[\w']+", text))
    found = [visible[word] for word in words if word in visible]
    shown = [(b.name, show(x, b.type)) for b, x in found if not isinstance(x, Function)]
    return tuple(shown[:MAX_VALUES])
