"""The constraints of a whole program: its top-level effects, then any calls to its entries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import islice

from liquid.base.record import Record, replaced
from liquid.core.analysis.abstraction import Sealed
from liquid.core.analysis.closed_types import Writers
from liquid.core.tree import Definition, Lambda, Program
from liquid.logic.cone import Cone
from liquid.logic.horn import Check, Context, Region, Role, System
from liquid.logic.influence import Influence
from liquid.logic.origins import Rule
from liquid.logic.qualifiers import Qualifier
from liquid.logic.terms import FALSE, TRUE
from liquid.refine.analyses import Analyses
from liquid.refine.client import Entry, MostGeneralClient, check_instances
from liquid.refine.data.axioms import MeasureAxioms
from liquid.refine.data.closed import ClosedTypes
from liquid.refine.data.containers import generalised
from liquid.refine.data.tracked import TrackedMeasures, functions_in
from liquid.refine.demand import Demand
from liquid.refine.encoding import Encoding
from liquid.refine.generator import Generator, Overloaded, RecordedValues, Rules
from liquid.refine.heap.footprints import Root, matters
from liquid.refine.heap.interleaving import Interleaved
from liquid.refine.heap.objects import pack_all, require_invariants
from liquid.refine.hints import declared_qualifiers
from liquid.refine.rules import bindings, expressions, library
from liquid.refine.rules.arithmetic import Arithmetic
from liquid.refine.state import Scope, Setting, State, Unreachable
from liquid.refine.templates import Site
from liquid.refine.types import Tuple, Value, leaves
from liquid.typed.crossings import mentioned as mentioned_types
from liquid.typed.tree import Binder

# A definition takes variables and qualifiers from this many others at most, the nearest in the use
# graph, so that the work for each does not grow with the file.
MAX_RELATED = 32


class File(Record):
    definitions: Sequence[Definition]
    needs: Sequence[File]  # all that it depends on, directly or not, each after its own needs
    entries: Sequence[Entry]
    others: Sequence[Entry]  # the rest of what it exports
    resumed: Collection[Definition]  # those before which code of another slice has run


class Inferred(Record):
    """A template or value, and where it holds."""

    value: Value
    context: Context


class Constraints(Record):
    system: System
    checks: list[Check]
    values: dict[Binder, Inferred]  # those asked for
    versions: dict[Binder, list[tuple[State, Value]]]  # of each named function, local ones too
    regions: list[Region]
    declared: list[Qualifier]  # what the program's `val`s say, so that inference can arrive at it
    measures: TrackedMeasures
    axioms: MeasureAxioms
    arithmetic: Arithmetic  # it has the goals that concern overflow and the machine's limits
    recorded: RecordedValues  # of what the encoding watches
    bodies: dict[Lambda, list[Context]]  # where each version of each function starts
    demand: Demand | None  # if there is one, the system has only what has been asked of it

    @cached_property
    def functions(self) -> dict[Binder, list[Inferred]]:
        return {f: [Inferred(v, s.context) for s, v in own] for f, own in self.versions.items()}


def generate(
    program: Program,
    files: Sequence[File],
    analyses: Analyses,
    sealed: Sealed,
    encoding: Encoding,
    specs: dict[Binder, Check],
    wanted: Sequence[Binder] = (),
    pinned: Collection[str] = (),
    closed: Writers | None = None,
) -> Constraints:
    """`wanted` are the values whose types will be asked for. Every κ can mention the
    module-level values that are named in `pinned`. `specs` gets the check of each `val`,
    and keeps it the same from one encoding to the next. Given the `closed` types, it generates
    only the top level, and the rest on demand."""
    annotations = (*[val.spec for val in program.vals], *program.invariants.values())
    mentioned = {*pinned, *functions_in(annotations)}
    everything = encoding.relational and not encoding.for_show
    measures = TrackedMeasures(program.measures, mentioned, everything, encoding.huge_runs)
    entries = [entry for file in files for entry in file.entries]
    rules: Rules = Interleaved(expressions) if program.sharing else expressions
    g = Generator(rules, program, encoding, measures, specs, analyses, closed is not None)
    g.axioms.validate()
    check_instances(g, entries)
    root = g.system.root.bind([*g.templates.growth.thresholds] if g.templates.growth else ())
    g.system.constants.update(root.binds)
    for external in program.externals:
        root = library.load(g, external, root)
    top = _TopLevel(g, root, set(wanted), pinned)
    everywhere = Region("the invariant of an abstract type")
    everywhere.related = [*top.regions.values()][:MAX_RELATED]
    site = Site(Role.CELL, root, list, everywhere)
    if closed and g.demand and not encoding.relational:  # which hands objects to functions unpacked
        closed = {decl: own for decl, own in closed.items() if decl not in program.invariants}
        g.closed, g.templates.closed = ClosedTypes(g.templates, closed, g.demand, site), closed
    client = MostGeneralClient(g, entries, sealed, site)
    for file in files:
        ends = top.run(file)
        homes = {b: each.enclosing_functors for each in file.definitions for b in each.binders}
        if len(files) == 1:  # so the invariants of abstract types can mention its constants
            client.site = replaced(ends[()].site(Role.CELL), region=everywhere)
        for entry in file.entries:
            with g.at(Rule.ENTRY, entry.binder.span, entry.binder.name):
                expose = partial(client.expose, entry, ends[homes.get(entry.binder, ())])
                if g.demand and not entry.binder.declared:
                    g.demand.exposure(
                        entry.binder, mentioned_types(entry.type) if sealed else (), expose
                    )
                else:
                    expose()
        for entry in file.others:
            # The calls of one that selects a measure bypass its type, which would be `false`.
            if entry.binder in top.shown and measures.selected_by(entry.binder):
                client.expose(entry, ends[homes.get(entry.binder, ())])
    values = {each: Inferred(_any_version(g, each), top.defined_in[each]) for each in wanted}
    if g.demand:
        _note_holders(g, g.demand)
        if program.invariants:  # any function may be the one to pack what another has written
            g.demand.everything()
    require_invariants(g)
    obliged = [goal.check for goal in g.system.goals]
    invariants = [f for d in program.invariants for f in g.axioms.invariant(d, g.axioms.subject(d))]
    return Constraints(
        g.system,
        list(dict.fromkeys([*program.checks, *specs.values(), *obliged])),
        values,
        g.inferred,
        [*top.regions.values()],
        declared_qualifiers(g.declared_types, invariants, g.variables),
        measures,
        g.axioms,
        g.arithmetic,
        g.recorded,
        g.bodies,
        g.demand,
    )


def restricted(
    whole: Constraints,
    checks: Collection[Check] | None,
    doubted: Collection[Check],
    callers: bool,
    most: int,
) -> tuple[Constraints, Cone]:
    """What bears on the checks, of constraints that are generated on demand. Without `callers`,
    nothing is known of what other definitions pass in. It stops at about `most` clauses."""
    assert whole.demand
    whole.demand.goals_of(whole.checks if checks is None else checks)
    known = set(whole.checks)
    assert all(goal.check in known for goal in whole.system.goals)
    wanted = known if checks is None else set(checks)
    goals = [goal for goal in whole.system.goals if goal.check in wanted]
    limits = [goal for goal in whole.arithmetic.limits if goal.check in wanted]
    influence = Influence(whole.demand.agenda, () if callers else whole.demand.shared, most)
    influence.add([goal for goal in (*goals, *limits) if goal.claim is not TRUE])
    cone = Cone(whole.system, influence, goals, {check.span for check in doubted})
    arithmetic = copy(whole.arithmetic)
    arithmetic.limits = [cone.goal(each) for each in limits]
    arithmetic.wrapped = {
        r: cone.goal(e) for r, e in whole.arithmetic.wrapped.items() if cone.has(r)
    }
    cone.complete()
    return replaced(whole, system=cone.system, arithmetic=arithmetic), cone


def _note_holders(g: Generator, demand: Demand) -> None:
    """The top level has run, and any of its values may hold a function or a cell of another."""
    for binder in demand.uses:
        if value := g.plain(binder):
            objects = [g.objects[leaf] for leaf in leaves(value) if leaf in g.objects]
            demand.holds(binder, Tuple((value, *objects)))
            if g.encoding.relational and matters(g, Root(value, binder.type, "")):
                demand.holds_objects(binder, Tuple((value, *objects)))
    demand.top_level_is_done()


class _TopLevel:
    """Runs the definitions of one file after another."""

    def __init__(
        self, g: Generator, root: Context, shown: set[Binder], pinned: Collection[str]
    ) -> None:
        self._g, self._root, self.shown, self._pinned = g, root, shown, pinned
        definitions = g.program.definitions
        self.regions = {d: Region(", ".join(b.name for b in d.binders)) for d in definitions}
        self._related = _related(definitions)
        self.defined_in: dict[Binder, Context] = {}
        self._runs: dict[File, tuple[Context, Context]] = {}  # where each starts and ends

    def run(self, file: File) -> dict[tuple[int, ...], State]:
        """The states in which the file ends, and the body of each functor that it does not apply.

        Such a body may never run, or run again, so it is a branch off the top level.
        """
        g, start = self._g, _linked(self._root, file, self._runs)
        before = [definition for each in file.needs for definition in each.definitions]
        linked = {*before, *file.definitions}
        always = {b.name: b for each in before for b in each.binders if b.name in self._pinned}
        ends: dict[tuple[int, ...], State] = {(): State(start, Setting(Region()))}
        for definition in file.definitions:
            home, region = definition.enclosing_functors, self.regions[definition]
            state = ends.get(home) or _around(home, ends).but(heap={})
            nearby = self._related[definition]
            region.related = [self.regions[each] for each in nearby]
            visible = [binder for each in nearby if each in linked for binder in each.binders]
            vals = [binder.declared for binder in definition.binders if binder.declared]
            mentioned = [variable for val in vals for variable in val.free.values()]
            scope = _scope(g, [*always.values(), *mentioned, *visible])
            heap = {} if definition in file.resumed else state.heap
            with g.at(Rule.LET, definition.span):
                state = State(state.context, Setting(region), scope, heap=heap)
                state = ends[home] = _define(g, definition, state)
            for binder in definition.binders:
                if binder in self.shown and (value := g.plain(binder)):
                    g.values[binder] = generalised(g, value, binder.type, state)
                self.defined_in[binder] = state.context
                always |= {binder.name: binder} if binder.name in self._pinned else {}
        self._runs[file] = start, ends[()].context
        return ends


def _around(enclosing_functors: tuple[int, ...], ends: dict[tuple[int, ...], State]) -> State:
    return ends.get(enclosing_functors) or _around(enclosing_functors[:-1], ends)


def _linked(root: Context, file: File, runs: dict[File, tuple[Context, Context]]) -> Context:
    """Only the files that it needs are sure to have run before a file, and any others may have."""
    if not file.needs:
        return root
    base = max(file.needs, key=lambda each: len(each.needs))
    context, known = runs[base][1], {base, *base.needs}
    for each in file.needs:
        if each not in known:
            start, end = runs[each]
            context = context.graft(end, start)
    return context


def _scope(g: Generator, binders: Sequence[Binder]) -> Scope | None:
    scope = None
    for binder in reversed(binders):
        if value := g.plain(binder):
            scope = Scope(binder.name, value, scope)
    return scope


def _define(g: Generator, definition: Definition, state: State) -> State:
    try:
        for statement in definition.statements:
            state = bindings.statement(g, statement, state)
    except Unreachable:  # the rest never runs, but its annotations and types are still looked at
        state = State(Context(state.context.assume(FALSE), (), TRUE), state.setting)
        for binder in definition.binders:
            state, g.values[binder] = g.arbitrary(binder.type, state)
    return pack_all(g, state)


def _any_version(g: Generator, binder: Binder) -> Value:
    value = g.values[binder]
    if not isinstance(value, Overloaded):
        return value
    versions = g.inferred[binder]
    ordered = [state.setting.ordered & value.compared for state, _ in versions]
    return value.version(max(ordered, key=len, default=value.compared))


def _related(definitions: Sequence[Definition]) -> dict[Definition, list[Definition]]:
    """For each definition: itself, all that it uses, and then others by their distance."""
    home = {binder: each for each in definitions for binder in each.binders}
    uses = {d: {home[b]: None for used in d.uses.values() for b in used} for d in definitions}
    users: dict[Definition, list[Definition]] = defaultdict(list)
    for definition, used in uses.items():
        for other in used:
            users[other].append(definition)
    related = {each: list(dict.fromkeys([each, *uses[each]])) for each in definitions}
    for found in related.values():
        for near in found:
            if len(found) >= MAX_RELATED:
                break
            others = [*islice(uses[near], MAX_RELATED), *islice(users[near], MAX_RELATED)]
            found += [other for other in dict.fromkeys(others) if other not in found]
    return related
