"""The constraints of a whole program: its top-level effects, then any calls to its entries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.abstraction import Sealed
from liquid.core.analysis.companions import companions
from liquid.core.analysis.structure import called_only
from liquid.logic.horn import Check, Context, Goal, Region, System
from liquid.logic.origins import Rule
from liquid.logic.qualifiers import Qualifier
from liquid.logic.terms import FALSE, TRUE, Var
from liquid.refine.client import Entry, MostGeneralClient, check_instances
from liquid.refine.data.axioms import MeasureAxioms
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.encoding import Encoding, Operation
from liquid.refine.hints import declared_qualifiers
from liquid.refine.rules.bindings import Bindings
from liquid.refine.rules.calls import Overloaded
from liquid.refine.rules.watching import RecordedValues, Watching
from liquid.refine.state import Scope, Setting, State, Unreachable
from liquid.refine.types import Value
from liquid.syntax.formulas import Call
from liquid.typed.tree import Binder
from liquid.typed.walk import nodes

# A definition takes variables and qualifiers from this many others at most, the nearest in the use
# graph, so that the work for each does not grow with the file.
MAX_RELATED = 32


class File(Record):
    definitions: Sequence[core.Definition]
    needs: Sequence[File]  # all that it depends on, directly or not, each after its own needs
    entries: Sequence[Entry]
    others: Sequence[Entry]  # the rest of what it exports
    resumed: Collection[core.Definition]  # those before which code of another slice has run


class Inferred(Record):
    """A template or value, and where it holds."""

    value: Value
    context: Context


class Constraints(Record):
    system: System
    checks: list[Check]
    values: dict[Binder, Inferred]  # those asked for
    functions: dict[Binder, list[Inferred]]  # each version of each named function, local ones too
    regions: list[Region]
    declared: list[Qualifier]  # what the program's `val`s say, so that inference can arrive at it
    measures: TrackedMeasures
    axioms: MeasureAxioms
    overflows: dict[Goal, Operation]  # that each operation that is taken to be exact does fit
    wrapped: dict[Var, Goal]  # the results of the others, each with that claim
    limits: list[Goal]  # what checks need only on a real machine
    recorded: RecordedValues  # of what the model watches
    bodies: dict[core.Lambda, list[Context]]  # where each version of each function starts


def generate(
    program: core.Program,
    files: Sequence[File],
    sealed: Sealed,
    encoding: Encoding,
    specs: dict[Binder, Check],
    wanted: Sequence[Binder] = (),
    pinned: Collection[str] = (),
) -> Constraints:
    """`wanted` are the values whose types will be asked for. Every unknown can mention the
    module-level values that are named in `pinned`. `specs` gets the check of each `val`,
    and keeps it the same from one model to the next."""
    system = System()
    mentioned_measures = {*pinned, *_measures_mentioned(program)}
    measures = TrackedMeasures(
        program.measures,
        mentioned_measures,
        encoding.relational and not encoding.for_show,
        encoding.huge_runs,
    )
    rules = (Watching if encoding.watched else Bindings)(program, system, encoding, measures, specs)
    rules.templates.axioms.validate()
    check_instances(rules, [entry for file in files for entry in file.entries])
    if encoding.relational and not wanted:  # a type that is shown has to stand on its own
        entries = [entry.binder for file in files for entry in file.entries]
        rules.expectations.called_only = called_only(program).difference(entries)
        groups = companions(program, entries, [file.definitions for file in files])
        rules.records.companions.expect(program, groups)
    growth = rules.templates.growth
    context = system.root.bind([*growth.thresholds] if growth else ())
    for external in program.externals:
        context = rules.calls.library.load(external, context)
    regions = {
        each: Region(", ".join(b.name for b in _binders(each))) for each in program.definitions
    }
    related = dict(zip(program.definitions, _related(program.definitions), strict=True))
    shown = set(wanted)
    defined_in: dict[Binder, Context] = {}
    runs: dict[File, tuple[Context, Context]] = {}  # where each top level starts and ends
    client = MostGeneralClient(rules, [entry for file in files for entry in file.entries], sealed)
    everywhere = Region("the invariant of an abstract type")
    everywhere.related = [*regions.values()][:MAX_RELATED]
    client.place(
        State(context, None, {}, {}, {}, Setting(everywhere, frozenset(), None)), everywhere
    )
    for file in files:
        start = _linked(context, file, runs)
        state = State(start, None, {}, {}, {}, Setting(Region(), frozenset(), None))
        before = [definition for each in file.needs for definition in each.definitions]
        linked = {*before, *file.definitions}
        always = {b.name: b for each in before for b in _binders(each) if b.name in pinned}
        # A functor's body may never run, or run again, so it is a branch off the top level.
        ends: dict[tuple[int, ...], State] = {(): state}
        for definition in file.definitions:
            state = ends.get(definition.enclosing_functors) or _around(
                definition.enclosing_functors, ends
            ).but(heap={})
            nearby = [program.definitions[index] for index in related[definition]]
            regions[definition].related = [regions[each] for each in nearby]
            visible = [binder for each in nearby if each in linked for binder in _binders(each)]
            vals = [binder.declared for binder in _binders(definition) if binder.declared]
            mentioned = [variable for val in vals for variable in val.free.values()]
            scope = _scope(rules, [*always.values(), *mentioned, *visible])
            setting = Setting(regions[definition], frozenset(), None)
            heap = {} if definition in file.resumed else state.heap
            state = State(state.context, scope, {}, heap, {}, setting)
            with rules.at(Rule.LET, definition.span):
                state = ends[definition.enclosing_functors] = _define(rules, definition, state)
            for binder in _binders(definition):
                if binder in shown and isinstance(value := rules.values.get(binder), Value):
                    rules.values[binder] = rules.containers.generalised(value, binder.type, state)
            defined_in.update(dict.fromkeys(_binders(definition), state.context))
            always.update({each.name: each for each in _binders(definition) if each.name in pinned})
        homes = {b: each.enclosing_functors for each in file.definitions for b in _binders(each)}
        state = ends[()]
        runs[file] = start, state.context
        if len(files) == 1:  # so the invariants of abstract types can mention its constants
            client.place(state, everywhere)
        for entry in file.entries:
            with rules.at(Rule.ENTRY, entry.binder.span, entry.binder.name):
                client.expose(entry, ends[homes.get(entry.binder, ())])
        for entry in file.others:
            state = ends[homes.get(entry.binder, ())]
            if entry.binder in shown and measures.selected_by(entry.binder):
                client.expose(entry, state)  # its calls bypass its type, which would be `false`
    values = {each: Inferred(_any_version(rules, each), defined_in[each]) for each in wanted}
    functions = {
        binder: [Inferred(value, state.context) for state, value in versions]
        for binder, versions in rules.inferred.items()
    }
    obliged = [goal.check for goal in system.goals]
    checks = list(dict.fromkeys([*program.checks, *rules.specs.values(), *obliged]))
    return Constraints(
        system,
        checks,
        values,
        functions,
        [*regions.values()],
        declared_qualifiers(rules.declared_types, system.variables),
        measures,
        rules.templates.axioms,
        rules.arithmetic.overflows,
        rules.arithmetic.wrapped_results,
        rules.arithmetic.limits,
        rules.recorded if isinstance(rules, Watching) else {},
        rules.bodies,
    )


def _around(enclosing_functors: tuple[int, ...], ends: dict[tuple[int, ...], State]) -> State:
    return ends.get(enclosing_functors) or _around(enclosing_functors[:-1], ends)


def _measures_mentioned(program: core.Program) -> set[str]:
    said = (*[val.spec for val in program.vals], *program.invariants.values())
    return {node.function for node in nodes(said) if isinstance(node, Call)}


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


def _scope(rules: Bindings, binders: Sequence[Binder]) -> Scope | None:
    scope = None
    for binder in reversed(binders):
        if isinstance(value := rules.values.get(binder), Value):
            scope = Scope(binder.name, value, scope)
    return scope


def _define(rules: Bindings, definition: core.Definition, state: State) -> State:
    try:
        for statement in definition.statements:
            state = rules.statement(statement, state)
    except Unreachable:  # the rest never runs, but its annotations and types are still looked at
        state = State(
            Context(state.context.assume(FALSE), (), TRUE), None, {}, {}, {}, state.setting
        )
        for binder in _binders(definition):
            state, rules.values[binder] = rules.containers.arbitrary(state, binder.type)
    return state


def _any_version(rules: Bindings, binder: Binder) -> Value:
    value = rules.values[binder]
    if not isinstance(value, Overloaded):
        return value
    versions = rules.inferred[binder]
    ordered = [state.setting.ordered & value.compared for state, _ in versions]
    return value.version(max(ordered, key=len, default=value.compared))


def _binders(definition: core.Definition) -> list[Binder]:
    return [binder for binder in definition.uses if binder]


def _related(definitions: Sequence[core.Definition]) -> list[list[int]]:
    """For each definition: itself, all that it uses, and then others by their distance."""
    home = {binder: index for index, each in enumerate(definitions) for binder in _binders(each)}
    uses = [
        list({home[binder]: None for used in each.uses.values() for binder in used})
        for each in definitions
    ]
    users: dict[int, list[int]] = defaultdict(list)
    for index, used in enumerate(uses):
        for other in used:
            users[other].append(index)
    related = []
    for index, used in enumerate(uses):
        found = list(dict.fromkeys([index, *used]))
        for near in found:
            if len(found) >= MAX_RELATED:
                break
            others = [*islice(uses[near], MAX_RELATED), *islice(users[near], MAX_RELATED)]
            found += [other for other in dict.fromkeys(others) if other not in found]
        related.append(found)
    return related
