"""One run of the program and a caller, from a table of choices."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.logic.terms import Term
from liquid.syntax import formulas as syntax
from liquid.syntax.tokens import NEW, value_name
from liquid.typed import tree as typed
from liquid.typed.tree import Application, Binder
from liquid.typed.types import Arrow, Type, free_variables, representation
from liquid.typed.walk import nodes
from liquid.witness.arguments import Argument, nesting
from liquid.witness.caller import Caller, Powers
from liquid.witness.choices import Choices, Literals, Sampler, Symbols, Table
from liquid.witness.handles import indices_in, is_instantiable, is_plain_data, takes_known_types
from liquid.witness.inputs import INSTANCES
from liquid.witness.interface import Callee, Interface
from liquid.witness.interpreter import Interpreter, Outcome
from liquid.witness.linking import File, clashes, directives, type_names
from liquid.witness.machine import OUT_OF_STEPS, Condition
from liquid.witness.script import Spelling
from liquid.witness.top_level import TopLevel
from liquid.witness.values import Failure, Site, Value, Wrap

Entry = tuple[str, Binder, Type]
RUN_OVERHEAD = 12  # steps
# What inputs are made of, besides the program's own constants, if it reads numbers from strings.
_NUMERALS = [("string", each) for each in ("0", "1", "-1", "1000")] + [("char", c) for c in b"019-"]
# The count that shifts a 1 into the sign.
_SHIFTS = {"lsl": 62, "Int.shift_left": 62, "Int32.shift_left": 31, "Int64.shift_left": 63}


class Trial(Record):
    choices: dict[str, int]
    outcome: Outcome
    covered: set[int]
    path: list[Condition]
    inputs: dict[str, list[Value]]
    caller: Caller | None  # None if the top level did not finish
    met: list[Term]  # what structural annotations ask of the inputs, if the run was traced
    unmet: list[Term]
    sizes: list[str]  # as in `Choices`
    texts: list[str]
    forks: Table
    wrapped: bool
    has_written: bool  # after the top level
    reached: set[Check]  # as in `Machine`
    tested: set[Check]
    literals: Literals  # which its choices index

    @property
    def is_cut_short(self) -> bool:
        return self.outcome.detail == OUT_OF_STEPS


class Trials:
    """Runs one program with any number of callers. `spent` counts the steps of all runs."""

    def __init__(
        self,
        program: core.Program,
        entries: Sequence[Entry],
        checks: Collection[Check],
        ideal: bool,
        files: Sequence[File] = (),
    ) -> None:
        self._program = program
        self._files = files
        self.paths = tuple([file.source.path for file in files])
        if files:
            modules = tuple([f"{file.name}." for file in files if file.nameable])
            entries = [each for each in entries if each[0].startswith(modules)]
        entries = [each for each in entries if takes_known_types(each[2])]
        entries = [e for e in entries if NEW not in e[0] or is_instantiable(e[2])]
        self.interpreter = Interpreter(program, checks, ideal, files)
        parses = any(
            "of_string" in each.name and "Bytes" not in each.name for each in program.externals
        )
        widths = [("int", _SHIFTS[e.name]) for e in program.externals if e.name in _SHIFTS]
        defined = [binder for each in program.definitions for binder in each.uses if binder]
        specs = [part for each in defined if each.declared for part in nodes(each.declared.spec)]
        invariants = list(nodes(tuple([each.predicate for each in program.invariants.values()])))
        self.structural = bool(invariants or program.measures.declared) or _shapes(specs, defined)
        self.interpreter.machine.structural = self.structural
        constants = [x.value for x in (*specs, *invariants) if isinstance(x, syntax.Literal)]
        sizes = [("int", x) for x in constants if self.structural and not isinstance(x, bool)]
        self._extra = [*(_NUMERALS if parses else ()), *widths, *sizes]
        self.literals = Literals()
        interfaces, functors = _interfaces(program, entries, self.interpreter.top, files)
        self.callable = sum(bool(each.arrows) for each in interfaces[0][0].callees)  # how many
        generics = [each for _, binder, _ in entries for each in free_variables(binder.type)]
        compares = not program.compared.isdisjoint(generics)
        instances: list[Type] = [*INSTANCES[: len(INSTANCES) if compares and not ideal else 1]]
        if generics and not (compares and ideal):
            instances += indices_in([type for _, _, type in entries], INSTANCES[0])
        values = [binder.type for binder in defined if binder not in program.functions]
        self._names = [name for name, _, _ in entries]
        self._draft = Spelling()  # for the runs whose text is never read
        self.powers = Powers(
            program,
            self.interpreter.top,
            interfaces,
            functors,
            instances=instances,
            remembers=not all(is_plain_data(type, mutable=False) for type in values)
            or not all(is_plain_data(_result(program, b, t), mutable=True) for _, b, t in entries),
            writes=not any(isinstance(x, typed.SpecCon | typed.SpecNodes) for x in specs),
            guarded=frozenset([x.field for x in invariants if isinstance(x, syntax.Projection)]),
        )
        self.spent = 0
        self.first_cut: Outcome | None = None  # of the runs whose top level did not finish
        self.top_level_finishes = False

    @cached_property
    def _spelling(self) -> Spelling:
        names, files = [*self._program.names, *self._names], self._files
        return Spelling(names, self.interpreter.sources, [f.name for f in files], type_names(files))

    @cached_property
    def whole_size(self) -> int:
        """About how many characters of code its files have, even if it runs a slice of them."""
        return sum([each.code_size for each in self.interpreter.sources])

    def literals_of(self, definitions: Iterable[core.Definition]) -> Literals:
        """The constants in those of the definitions that have been compiled."""
        compiled = self.interpreter.top.literals
        found = [literal for each in definitions for literal in compiled.get(each, ())]
        return Literals(dict.fromkeys([*found, *self._extra]))

    def run(
        self,
        given: Mapping[str, int],
        steps: int,
        sampler: Sampler | None = None,
        symbols: Symbols | None = None,
        explaining: bool = False,
    ) -> Trial:
        m, callers = self.interpreter.machine, []

        def call() -> None:
            callers.append(Caller(m, self.powers, self._spelling if explaining else self._draft))
            callers[0].run()

        choices = Choices(given, sampler, symbols, self.literals)
        outcome = self.interpreter.run(choices, steps, call, explaining)
        self.spent += RUN_OVERHEAD + outcome.steps - outcome.saved + 4 * len(m.path)
        caller = callers[0] if callers else None
        self.top_level_finishes |= outcome.cut_at is None
        self.first_cut = self.first_cut or (outcome if outcome.cut_at else None)
        path = list(m.path.values())
        return Trial(
            choices.made,
            outcome,
            m.covered,
            path,
            m.inputs,
            caller,
            m.met,
            m.unmet,
            choices.sizes,
            choices.texts,
            choices.forks,
            bool(m.wraps),
            bool(caller and m.writes > caller.first_write),
            m.reached,
            m.tested,
            self.literals,
        )

    def rivals(self, trial: Trial, check: Check) -> tuple[Check, ...]:
        """The checks that the same input fails at, if operands are evaluated in another order."""
        m, spent = self.interpreter.machine, self.spent
        m.probing = True
        self.run(trial.choices, 2 * trial.outcome.steps + 200)
        m.probing, self.spent = False, spent
        return tuple(m.rivals.get(check, ()))

    def blamed(self, trial: Trial, failure: Failure, caught: bool) -> Wrap | None:
        """The wrap-around that makes the run fail, if it does not fail over unbounded integers.

        The operations are let wrap one after another, until the failure appears."""
        m, spent, culprit = self.interpreter.machine, self.spent, None
        m.wrapping = sites = set[Site]()
        for wrap in failure.wraps:
            if wrap.site not in sites:
                again = self.run(trial.choices, 2 * trial.outcome.steps + 200, explaining=True)
                if again.outcome.failure_at(failure.check, caught):
                    break
                sites.add(wrap.site)
                culprit = wrap
        m.wrapping, self.spent = None, spent
        return culprit

    def text(self, trial: Trial) -> tuple[str, str] | None:
        """Returns the run's `setup` and `call`, unless they would not compile with the program."""
        call = trial.caller.text() if trial.caller else "()"
        lines = [] if self._files else directives(self.interpreter.sources)
        if not trial.inputs:
            return "\n".join(lines), call
        from liquid.witness.prelude import setup

        used = [each.name for each in self._program.externals]
        text = setup(trial.inputs, used, self._spelling.names_of_stdlib)
        return None if clashes(text, self._files) else ("\n".join([*lines, text]), call)


def _interfaces(
    program: core.Program, entries: Sequence[Entry], top: TopLevel, files: Sequence[File]
) -> tuple[list[tuple[Interface, Argument | None]], dict[Application, str]]:
    """Groups the entries by the functor that gives them, and finds an expression for each one."""
    by_path = defaultdict(list)
    for each in sorted(program.applications, key=lambda each: len(nesting(each))):
        by_path[each.path].append(each)
    modules = {file.name for file in files}
    own: dict[Application | None, list[Callee]] = {None: []}
    functors: dict[Application, str] = {}
    for name, binder, type in entries:
        dots = [at for at, letter in enumerate(name) if letter == "."]
        start = next((at + 1 for at in reversed(dots) if name[:at] in modules), 0)
        around = [each for at in dots for each in by_path.get(name[start:at], ())]
        around = [each for each in around if each.values.get(name[start:]) is binder]
        application = around[-1] if around else None
        for each in nesting(application):
            inner = each.path[len(each.outer.path) + 1 :] if each.outer else ""
            functors[each] = inner if each.outer else name[:start] + each.path
        text = value_name(name[start + len(application.path) + 1 :] if application else name)
        if fetch := top.entry(binder, nesting(application)):
            own.setdefault(application, []).append(Callee(text, binder, type, fetch, application))
    arguments: dict[Application | None, Argument] = {}
    for each in functors:
        arguments[each] = Argument(each, arguments.get(each.outer))
    found: list[tuple[Interface, Argument | None]] = [(Interface(own[None]), None)]
    for each in functors:
        if each in own and arguments[each].can_be_written:
            visible = [callee for outer in (*nesting(each), None) for callee in own.get(outer, ())]
            found.append((Interface(visible), arguments[each]))
    return found, functors


def _shapes(specs: Sequence[Record], defined: Sequence[Binder]) -> bool:
    """Whether these parts of `val`s ask more of data than random values are likely to meet."""
    names = {binder.name.rpartition(".")[2] for binder in defined} - {"min", "max", "abs"}
    return any(
        isinstance(part, typed.SpecNodes)
        or (isinstance(part, syntax.Call) and part.function.rpartition(".")[2] in names)
        or (isinstance(part, syntax.Name) and part.name == "index")
        for part in specs
    )


def _result(program: core.Program, entry: Binder, type: Type) -> Type:
    """What an entry gives once its code has run."""
    function = program.functions.get(entry)
    for _ in function.params if function else ():
        arrow = representation(type)
        type = arrow.result if isinstance(arrow, Arrow) else type
    return type
