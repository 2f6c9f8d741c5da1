"""The typing rules for `try` and `raise`."""

from __future__ import annotations

from collections.abc import Collection, Hashable

from liquid.base.record import replaced
from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, Effect
from liquid.logic.horn import Role
from liquid.logic.origins import Rule
from liquid.logic.terms import FALSE, ZERO, Term, disjoin, equal, less
from liquid.refine.data.containers import exception_tag
from liquid.refine.generator import Generator
from liquid.refine.heap.objects import havoc, pack_all
from liquid.refine.joins import join
from liquid.refine.rules.comparison import term_of
from liquid.refine.state import Catcher, Outcome, State
from liquid.refine.types import Cell, Data, Refined, Scalar
from liquid.typed import types as ml

_INT = ml.Con(ml.INT)


def try_with(g: Generator, node: core.Try, state: State) -> list[Outcome]:
    """T-Try: the handler starts from wherever the body may raise, which matters only if the body
    writes known cells. Otherwise it starts from the body's own start, less what the body writes."""
    effects, outer = g.effects.of(node.body), state.setting
    if g.program.sharing and g.program.sharing.interrupts:
        effects.add(ANYTHING)
    with g.at(Rule.HANDLER, node.caught.span):
        caught = havoc(g, effects, state)
    state = state.within(caught.context).but(unpacked=caught.unpacked)
    raises: list[tuple[State, Term]] = []
    cells = () if ANYTHING in effects else state.written_by(effects)
    traced = any(ref in effects for ref in state.refs) or any(type(at) is Cell for at in cells)
    catcher = Catcher(state.site(Role.JOIN), {}, set())
    catchers, kept = (*outer.catchers, catcher), caught.unpacked
    inner = replaced(outer, catchers=catchers, raises=raises if traced else None, kept=kept)
    ends = g.paths(node.body, state.but(setting=inner))
    raises.append(_some_exception(g, state, () if traced else effects))
    tags: list[Outcome] = [(end.but(unpacked={}), Scalar(tag)) for end, tag in raises]
    start, tag = join(g, state, tags, _INT, Role.JOIN)
    unseen = _raised([each for each in effects if each not in catcher.seen])
    payloads: dict[Hashable, Refined] = {
        head: type
        for head, type in catcher.payloads.items()
        if unseen is not None and head not in unseen
    }
    g.values[node.caught] = Data(ml.EXN, {"tag": term_of(tag)}, payloads)
    returns = [(end.but(setting=outer), value) for end, value in ends]
    heap = caught.heap | start.heap if traced else caught.heap
    return returns + g.paths(node.handler, caught.at(start.context).but(refs=start.refs, heap=heap))


def raise_(g: Generator, node: core.Raise, state: State) -> None:
    """T-Raise: the payload flows to each `try` that is written around the `raise`."""
    state, value = g.synth(node.exception, state)
    match node.exception, value:
        case core.Construct(ml.Constructor(own=True) as head, args), Data(_, _, slots) if args:
            for catcher in state.setting.catchers:
                if head not in catcher.payloads:
                    anything = g.templates.unrefined(ml.Product(head.args))
                    catcher.payloads[head] = g.templates.strengthened(anything, catcher.site)
                g.subtyping.strengthen(state.context, slots[head].shape, catcher.payloads[head])
                catcher.seen.add(node)
    may_raise(g, state, [ANYTHING], value.measures["tag"] if isinstance(value, Data) else None)


def cares(state: State) -> bool:
    """Whether it matters that an exception may be raised here."""
    return state.setting.raises is not None or bool(state.unpacked)


def may_raise(
    g: Generator, state: State, effects: Collection[Effect] = (), tag: Term | None = None
) -> None:
    """An exception may leave from here, and whoever catches it can look at any object."""
    state = pack_all(g, state, but=state.setting.kept)
    if (raises := state.setting.raises) is not None:
        state = state if tag else state.forget(state.written_by(effects))
        raises.append((state, tag) if tag else _some_exception(g, state, effects))


def may_fail(g: Generator, state: State, condition: Term) -> None:
    """The library or the runtime raises here if the condition holds."""
    if cares(state) and condition is not FALSE:
        may_raise(g, state.assume(condition))


def _some_exception(g: Generator, state: State, effects: Collection[Effect]) -> tuple[State, Term]:
    """One of those that the effects name, or any that the library or the runtime can raise."""
    state, value = g.arbitrary(_INT, state)
    tag, raised = term_of(value), _raised(effects)
    if raised is None:
        return state, tag
    named = [equal(tag, exception_tag(g, each)) for each in raised]
    return state.assume(disjoin([less(tag, ZERO), *named])), tag


def _raised(effects: Collection[Effect]) -> list[ml.Constructor] | None:
    """The exceptions that the program's own `raise`s make, or None if they may be any."""
    made = [each.exception for each in effects if isinstance(each, core.Raise)]
    heads = [each.head for each in made if isinstance(each, core.Construct)]
    known = [head for head in heads if isinstance(head, ml.Constructor) and not head.foreign]
    if ANYTHING in effects or len(known) < len(made):
        return None
    return sorted(set(known), key=lambda head: head.name)
