"""Where the paths through branches meet."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cache

from liquid.logic.horn import Context, KApp, Role
from liquid.logic.terms import Term, choose, conjoin, disjoin, negate
from liquid.refine.generator import Generator
from liquid.refine.heap.locations import blank, outlined, scalars_like, terms_of
from liquid.refine.heap.loops import content_type
from liquid.refine.heap.objects import reconciled, still_unpacked
from liquid.refine.heap.segments import Segment
from liquid.refine.relations import variables_of
from liquid.refine.state import Contents, Element, Location, Outcome, State, Unreachable
from liquid.refine.types import Cell, Data, Scalar, Tuple, Value, label
from liquid.typed import types as ml
from liquid.typed.tree import Names
from liquid.typed.types import Type, representation

# Beyond this many paths, a chain of conditionals is larger than a κ's definition.
MAX_CHOICES = 6
MAX_EXTRA = 4  # locations that a join keeps besides the cells that every path knows


def join(
    g: Generator, fork: State, ends: Sequence[Outcome], type: Type, role: Role, name: Names = "v"
) -> Outcome:
    """T-If: what differs between the paths gets a template, to which each path conforms."""
    if not ends:
        raise Unreachable
    if len(ends) == 1:
        return ends[0]
    paths = reconciled(g, fork, [state for state, _ in ends])
    refs = [ref for ref, old in fork.refs.items() if any(p.refs[ref] is not old for p in paths)]
    heap = {at: old for at, old in fork.heap.items() if all(p.heap.get(at) is old for p in paths)}
    changed = {at: known for path in paths for at, known in path.heap.items() if at not in heap}
    locations = _worth_keeping(fork, paths, changed, _is_flag(type))
    blanks = Tuple(tuple([blank(g, at) for at in locations]))
    contexts, rows = list[Context](), list[Value]()
    for path, (_, value) in zip(paths, ends, strict=True):
        held = [path.heap[at].value if at in path.heap else blank(g, at) for at in locations]
        unseen = [each for at, each in zip(locations, held, strict=True) if at not in path.heap]
        contexts.append(path.context.bind(variables_of(Tuple(tuple(unseen)))))
        outlines = map(terms_of, held, blanks.items)
        rows.append(Tuple((value, *[path.refs[ref] for ref in refs], *outlines)))
    if chosen := _choice(fork.context, contexts, rows):
        state, merged = fork.at(chosen[0]), chosen[1]
        state, merged = g.abbreviate(merged, state) if refs or locations else (state, merged)
    else:
        names = (name, *[f"!{r.name}" for r in refs], *[changed[at].name for at in locations])
        types = [type, *map(content_type, refs)]
        template = g.templates.row(types, blanks, names, fork.site(role), always=True)
        for context, row in zip(contexts, rows, strict=True):
            g.subtyping.check(context, row, template)
        state, merged = g.unpack(template, fork)
    assert isinstance(merged, Tuple)
    value, *contents = merged.items
    for ref, each in zip(refs, contents, strict=False):
        label(each, f"!{ref.name}", named=True)
    stale = {at: origin for path in paths for at, origin in path.stale.items()}
    for at, each in zip(locations, contents[len(refs) :], strict=True):
        heap[at] = outlined(each, changed[at], stale.get(at))
    state = state.but(
        refs=fork.refs | dict(zip(refs, contents, strict=False)),
        heap=heap,
        unpacked=still_unpacked(paths),
        stale=stale,
    )
    for view, known in changed.items() if g.encoding.segments else ():
        if isinstance(view, Contents):
            site, around = fork.site(Role.CONNECTIVE), scalars_like(g, merged)
            segment = Segment(g, view.sequence, known.place, site, around)
            for path, context, row in zip(paths, contexts, rows, strict=True):
                segment.establish(view.sequence, row, path.within(context))
            state = segment.assume(view.sequence, merged, state)
    return state, value


def _worth_keeping(
    fork: State, paths: Sequence[State], changed: Collection[Location], is_flag: bool
) -> list[Cell | Element]:
    """Those that every path knows. A boolean, such as `i < n && a.(i) > 0`, may also speak of what
    only some paths have read; on the others that stands for anything, and may not exist."""
    cells, extra = list[Cell | Element](), list[Cell | Element]()
    local = cache(
        lambda: {v for p in paths for s in p.context.beyond(fork.context) for v in s.binds}
    )
    for at in changed:
        everywhere = all(at in path.heap for path in paths)
        if isinstance(at, Contents) or not (everywhere or is_flag):
            continue
        if isinstance(at, Cell) or local().isdisjoint(at.position.variables):
            (cells if everywhere and isinstance(at, Cell) else extra).append(at)
    return [*cells, *extra[-MAX_EXTRA:]]


def _is_flag(type: Type) -> bool:
    con = representation(type)
    return isinstance(con, ml.Con) and con.decl is ml.BOOL


def _choice(fork: Context, ends: list[Context], rows: list[Value]) -> tuple[Context, Value] | None:
    """Paths that learn nothing but their conditions exclude each other, so they need no κ."""
    if len(ends) > MAX_CHOICES:
        return None
    guards = []
    for end in ends:
        steps = end.beyond(fork)
        if any(step.binds or isinstance(step.fact, KApp) for step in steps):
            return None
        guards.append(conjoin([step.fact for step in steps]))
    merged: Value | None = rows[-1]
    for guard, row in zip(guards[-2::-1], rows[-2::-1], strict=True):
        merged = _select(guard, row, merged) if merged else None
    if merged is None:
        return None
    exhaustive = len(guards) == 2 and guards[0] == negate(guards[1])
    return fork if exhaustive else fork.assume(disjoin(guards)), merged


def _select(condition: Term, then: Value, otherwise: Value) -> Value | None:
    match then, otherwise:
        case _ if then is otherwise:
            return then
        case Scalar(first, generic), Scalar(second):
            return Scalar(choose(condition, first, second), generic)
        case Tuple(firsts, fields), Tuple(seconds):
            items = [_select(condition, *pair) for pair in zip(firsts, seconds, strict=True)]
            selected = tuple([item for item in items if item])
            return Tuple(selected, fields) if len(selected) == len(items) else None
        case Data(_, firsts, slots), Data(_, seconds) if (
            slots == otherwise.slots and then.positions is otherwise.positions
        ):
            return then.but(
                {name: choose(condition, firsts[name], seconds[name]) for name in firsts}
            )
    return None
