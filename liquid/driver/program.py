"""A program, a slice of one, and a slice's constraints: from typed trees to a solver."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property
from itertools import islice
from weakref import WeakSet

from liquid.base.diagnostics import Diagnostic
from liquid.base.graphs import reachable
from liquid.base.record import Record, replaced
from liquid.base.source import Span
from liquid.core import tree
from liquid.core.analysis.abstraction import sealed_types
from liquid.core.analysis.closed_types import Writers, carried, closed_types
from liquid.core.analysis.structure import declares_structure
from liquid.core.analysis.usage import Usage, with_their_signatures
from liquid.core.normalize import normalize
from liquid.core.tree import Definition, Lambda
from liquid.core.walk import everything
from liquid.driver.inputs import structural_qualifiers
from liquid.driver.steps import Reach
from liquid.driver.units import OTHER_FILES, Unit
from liquid.logic.cone import Cone
from liquid.logic.horn import Check, KVar
from liquid.logic.qualifiers import Qualifier
from liquid.options import Options
from liquid.refine.analyses import Analyses
from liquid.refine.client import Entry
from liquid.refine.encoding import Encoding
from liquid.refine.generate import Constraints, File, generate, restricted
from liquid.refine.qualifiers import UnknownName, compile_qualifier
from liquid.report import Kind
from liquid.solve.smt import Smt
from liquid.solve.solver import Solver
from liquid.syntax.annotations import parse_qualifiers
from liquid.syntax.formulas import Call, Name, QualifierDecl
from liquid.typed import tree as typed
from liquid.typed.scope import Module
from liquid.typed.tree import Binder
from liquid.typed.types import Type
from liquid.typed.walk import nodes

# In characters of source: a program whose checks are decided on their cones, and a slice of one
# that is decided so even if it has declared measures.
LARGE, LARGE_WITH_MEASURES = 6_000, 20_000
MIN_CLAUSES, CHARACTERS_PER_CLAUSE = 300, 120  # which give the size of a cone
MAX_CONSTANTS = 32  # that `^` stands for
GRACE_SHARE, LONGEST_GRACE = 0.5, 1.0  # of the time limit, and in seconds


class Problem(Record):
    """A slice's constraints under one encoding, and the qualifiers compiled for them."""

    encoding: Encoding
    constraints: Constraints
    defaults: list[Qualifier]
    supplied: dict[QualifierDecl, list[Qualifier]]
    discover: bool
    last_resort: float
    connections: WeakSet[Smt]  # each solver's is added, for the slice to close
    structural: Sequence[Qualifier] = ()
    cone: Cone | None = None  # if the constraints are only those that bear on some checks
    reach: Reach = Reach.WHOLE
    generated: int = 0  # how many variables were made for it, besides those of its constraints

    def solver(self, keep: Callable[[KVar], bool] = lambda _: False) -> Solver:
        system = self.constraints.system
        supplied = [each for group in self.supplied.values() for each in group]
        supplied += [*self.constraints.declared, *self.structural]
        exact = not self.encoding.wrapping
        solver = Solver(
            system, self.defaults, supplied, self.discover, keep, self.last_resort, exact
        )
        self.connections.add(solver.smt)
        return solver


class Program:
    """The files that are checked together, normalized, with the entries chosen for them.

    Each file comes after those that it uses.
    """

    def __init__(self, units: Sequence[Unit], options: Options) -> None:
        self.units = units
        self.options = options
        self.deadline = cache(options.deadline_from_now)  # from the first use
        self.seconds = {name: sum(u.seconds[name] for u in units) for name in units[0].seconds}
        self.needs = _closure({unit: unit.uses for unit in units})  # in order to be compiled
        # A qualifier file that they share is read for each, and counts as the first one's.
        self._owners = {source.path: unit for unit in reversed(units) for source in unit.sources}
        self.qualifiers = [
            q for unit in units for q in unit.qualifiers if self.owner(q.span.source.path) is unit
        ]
        with _timed(self.seconds, "parse"):
            shipped = units[0].given.defaults
            self.defaults = parse_qualifiers(shipped) if shipped else ()
        with _timed(self.seconds, "normalize"):
            items = tuple([item for unit in units for item in unit.typed.items])
            measures = tuple(
                {(m.decl, m.name): m for u in units for m in u.typed.measures}.values()
            )
            invariants = tuple([each for unit in units for each in unit.typed.invariants])
            whole = typed.Program(items, {}, (), {}, measures, invariants)
            self.core = normalize(whole, traced=options.hovers)
            self.size = sum(each.size for each in self.core.definitions)  # in characters
            self.is_large = self.size >= LARGE
            self.items = dict(zip(self.core.definitions, items, strict=True))
            rest = iter(self.core.definitions)
            self.definitions = {u: list(islice(rest, len(u.typed.items))) for u in units}
            self.homes = {
                b: u for u, own in self.definitions.items() for each in own for b in each.uses if b
            }
            self.runs_after = _closure({unit: self._lenders(unit) for unit in units})
            self._unused = self._unused_values()
            self.uncalled: set[Binder] = set()  # values that are used only where no run gets
            self._choose_entries()
        self.pinned = {
            node.name if isinstance(node, Name) else node.function
            for node in nodes(tuple(self.qualifiers))
            if isinstance(node, Name | Call)
        }

    def whole(self) -> Slice:
        """The slice that has every definition."""
        exported = {unit: unit.typed.exported for unit in self.units}
        return Slice(self, self.core, self.definitions, exported, self.entries)

    def _lenders(self, unit: Unit) -> set[Unit]:
        """The files whose values it mentions. One that gives it only types, or that it only names,
        may be linked later or not at all."""
        own = self.definitions[unit]
        values = [value for each in own for used in each.uses.values() for value in used]
        values += [value for each in own for val in each.vals for value in val.free.values()]
        return {self.homes.get(value, unit) for value in values} - {unit}

    def _choose_entries(self) -> None:
        self.entries = self._entries()
        self._chosen = {binder for own in self.entries.values() for binder in own.values()}
        # The functions on whose being called the choice of entries rests.
        self.in_doubt = {
            function
            for each in set(self._unused.values())
            for function in each.in_doubt(self._chosen)
        }
        types = [u.typed.exported_types[name] for u, own in self.entries.items() for name in own]
        files, sources = [u.typed for u in self.units], {u.given.program for u in self.units}
        self.sealed = sealed_types(self.core, files, types)
        declared = [t for f in files for n, t in f.exported_types.items() if f.exported[n].declared]
        self.closed = cache(lambda: closed_types(self.core, files, sources, [*types, *declared]))
        self.carried = cache(lambda: carried([*types, *declared], self.sealed))

    def left_uncalled(self, idle: set[Lambda], units: Sequence[Unit]) -> set[Binder]:
        """The files' further entries, given the functions in doubt that no run calls."""
        graphs = {self._unused[unit] for unit in units if unit in self._unused}
        return {value for each in graphs for value in each.uncalled(self._chosen, idle)}

    def add_entries(self, uncalled: set[Binder]) -> None:
        if uncalled:
            self.uncalled |= uncalled
            self._choose_entries()

    def swayed(self) -> list[Unit]:
        """The files in which code may run only for the sake of a file that they do not need."""
        if len(self.units) == 1 or not self.in_doubt:
            return []
        homes, borrowers = self.homes, defaultdict(set)  # of a file's values that are no entries
        for unit, own in self.definitions.items():
            for value in {value for each in own for used in each.uses.values() for value in used}:
                if value not in self._chosen and homes[value] in self._unused:
                    borrowers[homes[value]].add(unit)
        programs = {unit: {*self.needs[unit], unit} for unit in self._unused if not unit.whole}
        return [
            unit
            for unit, own in programs.items()
            if self._unused[unit].in_doubt(self._chosen) and any(borrowers[u] - own for u in own)
        ]

    def modules_seen_by(self, unit: Unit) -> list[tuple[str, Module]]:
        """Those of the files that it needs, as it names them."""
        return [
            (each.name if each.component is unit.component else each.client_name, each.module)
            for each in self.needs[unit]
        ]

    def last_resort(self) -> float:
        """A little past the deadline, so that what was proved by then can be secured."""
        return self.deadline() + min(self.options.time_limit * GRACE_SHARE, LONGEST_GRACE)

    def owner(self, path: str) -> Unit | None:
        """The file that the path belongs to, or None for unchecked code."""
        return self._owners.get(path)

    def _unused_values(self) -> dict[Unit, Usage]:
        """The unused values of each file that takes those as its entries. If `--entry` names
        nothing in this program, it has no effect on it."""
        options, units = self.options, self.units
        if options.library or any(unit.named(options.entries) for unit in units):
            return {}
        wholes: dict[object, list[Unit]] = defaultdict(list)
        for unit in units:
            wholes[unit.whole or unit].append(unit)
        graphs: dict[Unit, Usage] = {}
        for members in wholes.values():
            if private := [each for each in members if not each.public]:
                own = [d for each in members for d in self.definitions[each]]
                own = [d for d in own if members[0].whole or d.enclosing_functors != OTHER_FILES]
                usage = Usage(self.core, own, [each.typed for each in members])
                graphs |= dict.fromkeys(private, usage)
        return graphs

    def _entries(self) -> dict[Unit, dict[str, Binder]]:
        named = {unit: unit.named(self.options.entries) for unit in self.units}
        if any(named.values()) and not self.options.library:
            return named
        unused = {value for each in set(self._unused.values()) for value in each.unused}
        unused |= self.uncalled
        chosen = {unit: with_their_signatures(unit.typed, unused) for unit in self._unused}
        return {unit: chosen.get(unit, unit.typed.exported) for unit in self.units}


class Slice:
    """Some of a program's definitions, with all that they use, which can be checked alone.

    `copies` are the definitions that other slices may have too, and `resumed` those before which
    another slice's code has run. `with_surroundings` gives this slice together with all that the
    top level runs, if that is more.
    """

    def __init__(
        self,
        program: Program,
        core: tree.Program,
        definitions: Mapping[Unit, Sequence[Definition]],
        exported: Mapping[Unit, Mapping[str, Binder]],
        entries: Mapping[Unit, Mapping[str, Binder]],
        copies: Collection[Definition] = (),
        resumed: Collection[Definition] = (),
        with_surroundings: Callable[[], Slice | None] = lambda: None,
    ) -> None:
        self.program, self.units, self.options = program, program.units, program.options
        self.core, self.definitions = core, definitions
        self.exported, self.entries = exported, entries
        self.copies, self._resumed = copies, resumed
        self.with_surroundings = with_surroundings
        self.seconds: dict[str, float] = {}
        self.warnings: dict[QualifierDecl, Diagnostic] = {}
        self._specs: dict[Binder, Check] = {}  # so that every encoding has the same checks
        self._analyses: dict[frozenset[Binder], Analyses] = {}
        self._on_demand: dict[Hashable, Constraints] = {}
        self._connections = WeakSet[Smt]()  # those of its solvers

    def in_doubt(self) -> dict[Lambda, int]:
        """Those of `Program.in_doubt` that it has, each with a number that depends only on its
        trees."""
        doubted = self.program.in_doubt
        nodes = enumerate(everything(self.core) if doubted else ())
        return {each: n for n, each in nodes if isinstance(each, Lambda) and each in doubted}

    @cached_property
    def size(self) -> int:
        """In characters of source."""
        return sum(each.size for each in self.core.definitions)

    @property
    def is_large(self) -> bool:
        """If so, only what bears on its goals is generated and solved. A cone is a poor guess at
        what bears on a declared measure."""
        is_measured = self.core.measures.declared and self.size < LARGE_WITH_MEASURES
        is_as_if_alone = self.options.effort > 1 and self.size < LARGE
        return self.program.is_large and not is_measured and not is_as_if_alone

    @cached_property
    def concerns(self) -> set[Unit]:
        """The files that have its code, or the text of a functor that it applies."""
        spans = [each.span for each in self.core.definitions if each.span]
        spans += [*[check.span for check in self.core.checks], *[v.span for v in self.core.vals]]
        paths = {each.source.path for each in spans}
        owners = {unit for unit in map(self.program.owner, paths) if unit}
        return owners.union([unit for unit, own in self.definitions.items() if own])

    @cached_property
    def closed(self) -> Writers:
        """The closed types that only its own definitions write. A copy has other callers in other
        slices, so it counts only if what it makes there cannot get here."""
        own, program = set(self.core.definitions), self.program
        return {
            decl: writers
            for decl, writers in program.closed().items()
            if own.issuperset(writers)
            if not any(each in self.copies for each in writers) or decl not in program.carried()
        }

    def problem(self, encoding: Encoding, typed_values: bool = False) -> Problem:
        """Generates the constraints. With `typed_values`, even unused exports get a type."""
        wanted = [b for own in self.exported.values() for b in own.values() if typed_values]
        encoding = self._adequate(encoding)
        return self._problem(encoding, self._generate(encoding, wanted))

    def on_demand(self, encoding: Encoding) -> Constraints:
        """The constraints so far, to which their `demand` can add."""
        encoding = self._for_cones(encoding)
        key = encoding.richness, encoding.huge_runs, encoding.doubts_specs
        if key not in self._on_demand:
            specs = [check for check in encoding.doubted if check.kind is Kind.SPEC]
            self._on_demand[key] = self._generate(encoding.but(doubted=specs), (), self.closed)
        return self._on_demand[key]

    def cone(self, encoding: Encoding, reach: Reach, checks: Collection[Check] | None) -> Problem:
        """The constraints that bear on those checks, or on all."""
        before, whole = self._generated(), self.on_demand(encoding)
        least = MIN_CLAUSES * (2 if self.size < LARGE else 1)  # few slices that short reach it
        most = max(self.options.effort, 1) * (least + self.size // CHARACTERS_PER_CLAUSE)
        with self.phase("generate"):
            callers = reach is Reach.CALLERS
            constraints, cone = restricted(whole, checks, encoding.doubted, callers, most)
        problem = self._problem(self._for_cones(encoding), constraints)
        return replaced(problem, cone=cone, reach=reach, generated=self._generated() - before)

    def _for_cones(self, encoding: Encoding) -> Encoding:
        return self._adequate(encoding).but(ordered_entries=encoding.ideal, shallow=True)

    def _generated(self) -> int:
        """How many variables have been made on demand, which is a measure of that work."""
        return sum(len(each.system.variables.all) for each in self._on_demand.values())

    def forget_constraints(self) -> None:
        """They must not be used after an interruption, which may have left a task half done."""
        self._on_demand.clear()
        self._analyses.clear()

    def _adequate(self, encoding: Encoding) -> Encoding:
        return encoding.but(relational=True) if declares_structure(self.core) else encoding

    def _generate(
        self, encoding: Encoding, wanted: Sequence[Binder], closed: Writers | None = None
    ) -> Constraints:
        sealed, pinned = self.program.sealed, self.program.pinned
        with self.phase("generate"):
            files = self.files()
            # A type that is shown has to stand on its own, as an entry's does.
            exposed = frozenset([*[e.binder for each in files for e in each.entries], *wanted])
            if exposed not in self._analyses:
                definitions = [each.definitions for each in files]
                self._analyses[exposed] = Analyses(self.core, exposed, definitions)
            analyses = self._analyses[exposed]
            return generate(
                self.core, files, analyses, sealed, encoding, self._specs, wanted, pinned, closed
            )

    def _problem(self, encoding: Encoding, constraints: Constraints) -> Problem:
        program = self.program
        with self.phase("generate"):
            groups = self.compile(program.defaults, constraints).values()
            defaults = [each for group in groups for each in group]
            supplied = self.compile(program.qualifiers, constraints)
            measured = constraints.measures.of and self.options.default_qualifiers
            decls = parse_qualifiers(structural_qualifiers()) if measured else ()
            groups = self.compile(decls, constraints).values()
            structural = [each for group in groups for each in group]
        return Problem(
            encoding,
            constraints,
            defaults,
            supplied,
            self.options.discover,
            program.last_resort(),
            self._connections,
            structural,
        )

    @contextmanager
    def solving(self) -> Iterator[None]:
        """Closes the solvers that are made in the block, however it ends, to free Z3's memory."""
        self._connections = WeakSet()
        try:
            yield
        finally:
            for each in self._connections:
                each.close()
            self.forget_constraints()

    def callable(self) -> list[tuple[str, Binder, Type]]:
        """The entries and the values with a `val`, as a call after the program would name them."""
        return [
            (
                f"{unit.client_name}.{name}" if len(self.units) > 1 else name,
                binder,
                unit.typed.exported_types[name],
            )
            for unit in self.units
            for name, binder in self.exported[unit].items()
            if name in self.entries[unit] or binder.declared
        ]

    def definition_at(self, span: Span) -> str:
        """The name of the last module-level value that starts before the place."""
        binders = [binder for each in self.core.definitions for binder in each.uses if binder]
        before = [b for b in binders if b.span.source is span.source and b.span.start <= span.start]
        return max(before, key=lambda binder: binder.span.start).name if before else ""

    def phase(self, name: str) -> AbstractContextManager[None]:
        return _timed(self.seconds, name)

    def files(self) -> list[File]:
        """A value that one file only passes on goes with the file that defines it."""
        program = self.program
        entries, others = defaultdict[Unit, list[Entry]](list), defaultdict[Unit, list[Entry]](list)
        for unit in self.units:
            for name, binder in self.exported[unit].items():
                group = entries if name in self.entries[unit] else others
                group[program.homes[binder]].append(Entry(binder, unit.typed.exported_types[name]))
        files: dict[Unit, File] = {}
        for unit in self.units:
            before = [files[each] for each in program.runs_after[unit]]
            files[unit] = File(
                self.definitions[unit], before, entries[unit], others[unit], self._resumed
            )
        return list(files.values())

    def compile(
        self, decls: Sequence[QualifierDecl], constraints: Constraints
    ) -> dict[QualifierDecl, list[Qualifier]]:
        regions = constraints.regions
        constants = sorted({each for region in regions for each in region.constants} | {0}, key=abs)
        variables = constraints.system.variables
        compiled = {}
        for decl in decls:
            try:
                compiled[decl] = compile_qualifier(
                    decl, constants[:MAX_CONSTANTS], variables, constraints.measures
                )
            except UnknownName as error:
                problem = error.diagnostic
                message = f"{problem.message}, so this qualifier is not used"
                self.warnings[decl] = Diagnostic(message, problem.span)
        return compiled


@contextmanager
def _timed(seconds: dict[str, float], phase: str) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds[phase] = seconds.get(phase, 0.0) + time.process_time() - start


def _closure(edges: Mapping[Unit, Collection[Unit]]) -> dict[Unit, list[Unit]]:
    """For each file, those that it leads to, in the order of the keys."""
    place = {unit: index for index, unit in enumerate(edges)}.__getitem__
    return {
        unit: sorted(reachable(own, edges.__getitem__), key=place) for unit, own in edges.items()
    }
