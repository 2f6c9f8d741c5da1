"""The state of a run: its budgets, its calls, and what it has learnt of its inputs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.logic import terms
from liquid.logic.horn import Check
from liquid.logic.terms import Term
from liquid.typed.tree import Binder, External
from liquid.witness.choices import CLEARED, Choices
from liquid.witness.values import (
    UNSPECIFIED,
    Abandon,
    Activation,
    Broken,
    Catch,
    Code,
    Container,
    Data,
    Failed,
    Failure,
    Frame,
    Function,
    Shape,
    Site,
    Suspension,
    Symbolic,
    Thrown,
    Value,
    Wrap,
    text,
    throw,
)

DEEPEST_CALL = 4_000  # far short of where `ocaml` or Python runs out of stack
LARGEST_BLOCK = 1 << 21  # elements
MAX_ELEMENTS = 1 << 24  # in all the blocks of a run
ELEMENTS_A_STEP = 128  # that a native makes or copies in bulk
LONGEST_PATH = 120  # conditions on the inputs; after so many, the run is only concrete
MAX_WRAPS = 8  # that are remembered
OUT_OF_STEPS = "the run takes too many steps"


class TailCall:
    __slots__ = ("function", "args", "span")

    def __init__(self, function: Function, args: list[Value], span: Span | None) -> None:
        self.function = function
        self.args = args
        self.span = span


class Condition(Record):
    """A fact about the inputs that the run depended on. Without it, `check` would have failed."""

    fact: Term
    place: Hashable  # None if it is not worth negating
    check: Check | None = None


def term_of(value: int) -> Term:
    return value.term if type(value) is Symbolic else terms.number(+value)


class Machine:
    """The mutable state that compiled code runs against. It is reset for each run."""

    def __init__(self, ideal: bool) -> None:
        self.ideal = ideal
        self.probing = False  # whether to look for `rivals`, which no real run does
        # If there is one, only these operations wrap around and the rest are exact: no real run.
        self.wrapping: Collection[Site] | None = None
        self.structural = False  # whether the annotations ask much of data
        self.odd_layouts = False  # whether the program may have any of those in `layouts`
        self.fibers: list[Callable[[], None]] = []  # for each of the run's, what ends its thread
        self.reset(Choices({}), 0)

    def reset(self, choices: Choices, steps: int, explaining: bool = False) -> None:
        self.choices = choices
        self.steps = steps  # that are left
        self.allocated = 0
        self.depth = 0
        self.site = Site("", None, None)
        self.path: dict[Term, Condition] = {}
        self.tracing = choices.symbols is not None
        self.models_wrap = choices.symbols is not None and choices.symbols.wrapping
        # What the annotations ask of the inputs is then kept apart from the path.
        self.demanding = self.tracing and self.structural
        self.met: list[Term] = []
        self.unmet: list[Term] = []  # if there is any, the run shows nothing
        self.auxiliaries = 0  # variables in those that stand for no choice
        self.covered: set[int] = set()
        self.reached: set[Check] = set()  # the goals in the functions that were called
        self.tested: set[Check] = set()  # those that were themselves come to
        # Gives a value of the module that the caller has passed to a functor, or else the default.
        self.passed: Callable[[External, Value], Value] = _default
        self.wraps: list[Wrap] = []
        self.writes = 0
        # By `id`, the records whose invariant is yet to be tested, with their last writes.
        self.unpacked: dict[int, tuple[Value, Failure]] = {}
        self.output: list[str] = []
        self.stack: list[Activation] | None = [] if explaining else None
        self.inputs: dict[str, list[Value]] = {}  # what each source of input has given
        self.globals: dict[str, Value] = {}  # the library's own state
        self.handed_over: dict[Binder, Value] = {}  # to library functors
        # The caller's immutable arguments, by `id`, each with the statement that spells it out.
        self.spelt: dict[int, tuple[Value, Hashable]] = {}
        self.declaring: set[Hashable] = set()  # the blocks that have declared an exception
        self.catches: dict[Check, Catch] = {}
        # An `unsafe_*` that failed and met a handler. The run goes on as if it were checked.
        self.undefined: Check | None = None
        self.rivals: dict[Check, list[Check]] = {}  # by the check that OCaml comes to first

    def end_fibers(self) -> None:
        """One may still be running, if the run was interrupted. It stops at its next step."""
        while self.fibers:
            self.steps = 0
            self.fibers.pop()()

    # Budgets

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Abandon(OUT_OF_STEPS)

    def allocate(self, count: int) -> None:
        self.allocated += count
        if count > LARGEST_BLOCK or self.allocated > MAX_ELEMENTS:
            raise Abandon("the run takes too much memory")
        self.spend(count // ELEMENTS_A_STEP)

    # Faithfulness

    def insist(self, condition: bool) -> None:
        if not condition:
            raise Abandon(f"the interpreter cannot follow this `{self.site.name or 'match'}`")

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """Abandons the run if callbacks have effects, where OCaml may call in another order."""
        effects = self.writes, len(self.output), len(self.choices.made)
        try:
            yield
        except (Thrown, Broken):
            self.insist(False)
        self.insist(effects == (self.writes, len(self.output), len(self.choices.made)))

    def change(self, container: Container) -> None:
        container.changes += 1
        self.writes += 1

    def watch(self, container: Container) -> Callable[[], None]:
        """Returns a test that abandons a traversal once the container has changed."""
        changes = container.changes

        def unchanged() -> None:
            if container.changes != changes:
                raise Abandon("a container changes while it is traversed")

        return unchanged

    def written_apart(self, x: Value, y: Value) -> bool:
        """Whether they are two literals of one statement. One that runs twice is one value."""
        first, second = self.spelt.get(id(x)), self.spelt.get(id(y))
        return first is not None and second is not None and first[1] == second[1]

    def uninitialised(self, operation: str, zero: Value) -> Value:
        """What fresh memory holds. If the run needs to look at it, `setup` can clear it."""
        span = self.site.span
        reachable = "Labels" not in self.site.name and span and "external" not in span.source.text
        if not (reachable and self.choices.rarely(CLEARED, 50)):
            return UNSPECIFIED
        self.inputs[operation] = []
        return zero

    # Calls

    def call(self, function: Function, args: list[Value], span: Span | None = None) -> Value:
        depth, stack = self.depth, self.stack
        if depth > DEEPEST_CALL:
            raise Abandon("the run recurses too deeply")
        height = len(stack) if stack else 0
        self.depth = depth + 1
        try:
            while True:
                self.steps -= 1
                if self.steps < 0:
                    self.spend(0)
                arity = function.arity
                if len(args) != arity:
                    if len(args) < arity:
                        return _partial(function, args)
                    function, args = self.call(function, args[:arity], span), args[arity:]
                    continue
                if function.rest is None:
                    self.site = function.origin or self.site
                    result = function.code(self, *args)
                else:
                    frame = args + function.rest
                    if stack is not None:
                        _enter(stack, height, Activation(function.origin, span, frame))
                    result = function.code(frame)
                if type(result) is not TailCall:
                    return result
                function, args, span = result.function, result.args, result.span or span
        finally:
            self.depth = depth
            if stack:
                del stack[height:]

    def apply(self, function: Function, *args: Value) -> Value:
        """Calls a function on behalf of a native, and restores the native's site."""
        site = self.site
        result = self.call(function, list(args), site.span)
        self.site = site
        return result

    def force(self, lazy: Suspension) -> Value:
        if lazy.running:
            throw("Lazy.Undefined")
        if lazy.thunk:
            thunk, lazy.thunk, lazy.running = lazy.thunk, None, True
            try:
                lazy.value = self.apply(thunk, None)
            except Thrown as thrown:
                lazy.thrown = thrown.exception
            lazy.running = False
        if lazy.thrown:
            raise Thrown(lazy.thrown)
        return lazy.value

    # Conditions on the inputs

    def note(self, fact: Term, place: Hashable, check: Check | None = None) -> None:
        if fact.variables and fact not in self.path:
            self.path[fact] = Condition(fact, place, check)
            self.tracing = len(self.path) < LONGEST_PATH

    def branch(self, operator: str, left: int, right: int, holds: bool, place: Hashable) -> None:
        """Notes how a comparison came out."""
        if self.tracing and (type(left) is Symbolic or type(right) is Symbolic):
            fact = terms.relate(operator, term_of(left), term_of(right))
            self.note(fact if holds else terms.negate(fact), (place, holds))

    def at_most(self, low: int, high: int, gap: int = 0) -> bool:
        """Whether `low + gap <= high`, which the current library call needs."""
        holds = low + gap <= high
        if self.tracing and holds and (type(low) is Symbolic or type(high) is Symbolic):
            self.claim(terms.compare("<=", [(term_of(low), 1), (term_of(high), -1)], -gap))
        return holds

    def claim(self, fact: Term) -> None:
        self.note(fact, self.site, self.site.check)

    # Failures

    def failure(self, check: Check, message: str) -> Failure:
        stack = [Activation(a.layout, a.called_at, list(a.frame)) for a in self.stack or ()]
        return Failure(check, message, tuple(stack), tuple(self.wraps))

    def fail(self, check: Check, message: str, name: str, *args: Value) -> NoReturn:
        exception = Failed(Shape(name, name, None), args)
        exception.failure = self.failure(check, message)
        raise Thrown(exception)

    def reject(
        self, message: str, complaint: str | None, name: str = "Invalid_argument"
    ) -> NoReturn:
        """The current library call fails. `complaint` is OCaml's own text: empty if it has none,
        and None if it depends on the version."""
        if self.site.check is None:
            raise Abandon(f"`{self.site.name}` fails where it has no check")
        args = [UNSPECIFIED] if complaint is None else [text(complaint)] * bool(complaint)
        self.fail(self.site.check, message, name, *args)

    def wrapped(self, operation: str, result: int) -> None:
        if self.ideal:
            raise Abandon("an integer wraps around")
        if len(self.wraps) < MAX_WRAPS:
            self.wraps.append(Wrap(self.site, operation, result))

    def caught(self, exception: Data, handler: Span | None) -> None:
        """Records that a handler got a check's exception, which it may yet raise again."""
        if type(exception) is Failed:
            check = exception.failure.check
            if not check.handled and self.undefined in (None, check):
                self.catches[check] = Catch(exception.failure, handler or check.span)
                self.undefined = check if check.unchecked else None

    def probe(self, thrown: Thrown, skipped: Sequence[Code], frame: Frame) -> None:
        """An operand has failed. Notes which of the others would have, had they come first."""
        if self.probing and type(thrown.exception) is Failed:
            rivals = self.rivals.setdefault(thrown.exception.failure.check, [])
            for code in skipped:
                try:
                    code(frame)
                except Thrown as other:
                    if type(other.exception) is Failed:
                        check = other.exception.failure.check
                        rivals += {check, *self.rivals.get(check, ())}.difference(rivals)


def _default(_: External, default: Value) -> Value:
    return default


def _partial(function: Function, given: Frame) -> Function:
    if 0 < function.early <= len(given):
        raise Abandon("when a parameter's pattern is matched depends on the version of OCaml")
    return Function(
        function.arity - len(given),
        lambda _, *more: TailCall(function, [*given, *more], None),
        early=max(function.early - len(given), 0),
    )


def _enter(stack: list[Activation], height: int, activation: Activation) -> None:
    """Pushes a call. Tail calls stay for the explanation, but a cycle of them only once."""
    for index in range(height, len(stack)):
        if stack[index].layout is activation.layout and activation.layout.span:
            activation = Activation(activation.layout, stack[index].called_at, activation.frame)
            del stack[index:]
            break
    stack.append(activation)
