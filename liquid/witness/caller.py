"""A caller of the program: it calls entries and closures, writes to data, and passes callbacks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.syntax.tokens import NEW
from liquid.typed import types
from liquid.typed.tree import Application, External
from liquid.typed.types import Arrow, Con, Type, at_instance, expand
from liquid.witness.arguments import Argument, nesting
from liquid.witness.choices import KEEPING_ITS_PLACE, LENGTH, Sampler, Table
from liquid.witness.claims import pack
from liquid.witness.handles import (
    arrows_of,
    field_text,
    head_of,
    is_in_doubt,
    leaving,
    methods_of,
    yielded,
)
from liquid.witness.inputs import Inputs, Made
from liquid.witness.interface import Callee, Interface, Recipe
from liquid.witness.library_inputs import library_input, unprintable_format
from liquid.witness.machine import Machine
from liquid.witness.notation import atom, call_text
from liquid.witness.script import MARK, Callback, Handle, Line, Script, Spelling
from liquid.witness.top_level import TopLevel
from liquid.witness.values import (
    NOTHING,
    UNSPECIFIED,
    Abandon,
    Failed,
    Function,
    Suspension,
    Thrown,
    Value,
    throw,
)

FUNCTOR = "functor"  # the key of the interface that the caller uses
STEPS = "s" + LENGTH
BUILT = ".by"  # ends the key of a call that builds an argument
MAKER = ".maker"  # likewise, of which function that calls
ANEW = ".new"  # likewise, of whether to build it though the caller has such a value
MAX_STEPS = 12
MAX_REPEATS = 1_100
DEEPEST_CALLBACK = 2  # that may still call the program
DEEPEST_PRODUCER = 4  # calls that are made only for another's abstract argument
DISTINCT_CALLS = 6  # of a callback; the later ones all make the same choices
_EXCEPTIONS = ("Exit", "Not_found")
_PLAIN = {types.INT: "0", types.BOOL: "false", types.UNIT: "()", types.FLOAT: "0.0"}


class Powers(Record):
    """The actions that a caller of this program may take, and that can affect a run."""

    program: core.Program
    top: TopLevel
    # The first is for a caller that applies no functor, and each other has its argument.
    interfaces: Sequence[tuple[Interface, Argument | None]]
    functors: Mapping[Application, str]  # an expression for each, once those around it are applied
    instances: Sequence[Type]  # what a type variable may stand for
    remembers: bool  # whether one call can affect another
    writes: bool  # whether it may write to data, which it may not if a `val` refines contents
    guarded: frozenset[str]  # fields that an invariant mentions, wherever they are


class Caller(Inputs):
    def __init__(self, m: Machine, powers: Powers, spelling: Spelling) -> None:
        count = len(powers.instances)
        instance = m.choices.index("instance", count) if count > 1 else 0
        super().__init__(m, powers.program, spelling, powers.instances[instance])
        count = len(powers.interfaces)
        number = m.choices.choose(FUNCTOR, 0, count - 1, lambda _: 0) if count > 1 else 0
        self._interface, self._argument = powers.interfaces[number]
        self._powers = powers
        self._callbacks: list[Callback] = []
        self._producing = 0
        self._passed: dict[tuple[str, Type], tuple[Value, Script | Callback]] = {}
        self.steps_left = m.steps  # after the top level
        self.first_write = m.writes  # likewise, the number of its first
        self._top = self.script
        self.applied: list[Argument] = []
        self.calls: list[tuple[str, Line]] = []  # those that it has made, with their keys
        self.entries: list[Callee] = []  # that it has called
        self.running: list[Callee] = []  # those that have not returned, the outermost first
        self.responses: list[str] = []  # the key of each callback's first call
        self.was_useful = False  # whether its last statement made or changed a value

    def run(self) -> None:
        def sample(sampler: Sampler) -> int:
            several = self._powers.remembers and sampler.dice.chance(60)
            return 1 + sampler.dice.below(2 * sampler.scale) if several else 1

        for argument in self._argument.chain if self._argument else ():
            self._apply_functor(argument)
        interface = self._interface
        self.script.handles += [h for h in map(self._fetch, interface.held) if _is_known(h)]
        if self.program.invariants:
            self._receive("the top level ends", *[self._fetch(e).value for e in interface.entries])
        if interface.callees or self.script.handles:
            for step in range(max(self.choices.choose(STEPS, 0, MAX_STEPS, sample), 1)):
                for _ in range(1 + self._repeats(f"s.{step}.more")):
                    self._step(f"s.{step}")

    def text(self) -> str:
        body = self._top.render(self.spelling, self._callbacks)
        if not self.applied:
            return body
        lines = [
            f"let module {self._module(each.application)} ="
            f" {self._qualified(self._powers.functors[each.application], each.application.outer)}"
            f" {each.text(self._definition)} in"
            for each in self.applied
        ]
        # No type of those modules may leave their scope.
        ignored = body if body == "()" else f"{self.spelling.library('ignore')} ({body})"
        return " ".join([*lines, ignored])

    def idle_calls(self) -> list[str]:
        """The keys of the calls that give a value, of which the last call makes no use."""
        needed = self._top.needed_lines()
        return [key for key, line in self.calls if line in self._top.lines and line not in needed]

    def types_held(self) -> Iterable[types.TypeDecl]:
        return yielded([each.type for each in self._top.handles])

    def _fetch(self, entry: Callee) -> Handle:
        text = self._qualified(entry.text, entry.application)
        return Handle(text, entry.fetch(self._powers.top.frame), entry.type)

    # Functors

    def _module(self, application: Application) -> str:
        return self.spelling.fresh("M", len(nesting(application)))

    def _qualified(self, path: str, within: Application | None) -> str:
        return ".".join(filter(None, [self._module(within), path])) if within else path

    def _apply_functor(self, argument: Argument) -> None:
        application, self.integers = argument.application, argument.integers
        self.applied.append(argument)
        self.m.passed = self._pass
        self.spelling = self.spelling.within(argument.names(self._module(application)))
        for constant in argument.constants:
            self._pass(constant, None)
        self._powers.top.run(application)

    def _pass(self, wanted: External, default: Value) -> Value:
        """Makes a value of a functor's argument, the first time that it is wanted."""
        place = wanted.name, wanted.type  # each constant is a copy
        if place not in self._passed:
            owner = next((each for each in self.applied if place in each.values), None)
            if owner is None:
                return default
            key, type = f"f{len(owner.chain)}.{wanted.name}", owner.type_of(wanted)
            resumed, self.script = self.script, Script(isolated=True)
            try:
                lawful = owner.relation(type, self.spelling)
                if lawful and not self.choices.rarely(f"{key}.free", 10):
                    value, self.script.result = lawful
                else:
                    value, self.script.result = self.make(type, key)
                is_callback = self.script.result.startswith(f"({MARK}") and arrows_of(type)
                self._passed[place] = value, self._callbacks[-1] if is_callback else self.script
            finally:
                self.script = resumed
        return self._passed[place][0]

    def _definition(self, value: External, name: str) -> str:
        _, code = self._passed.get((value.name, value.type), (None, None))
        if isinstance(code, Script):
            return f"let {name} = {code.render(self.spelling, self._callbacks)}"
        if code is None:
            labels = [f"{arrow.label}:_" if arrow.label else "_" for arrow in arrows_of(value.type)]
            labels = labels if any(label != "_" for label in labels) else labels[:1]
            return f"let {name} {' '.join(labels)} = {leaving(self.spelling)}"
        # With its counter inside, a function would not be polymorphic.
        counter, function = code.parts(self.spelling, self._callbacks)
        return f"{counter} let {name} = {function}".lstrip()

    def _repeats(self, key: str) -> int:
        def sample(sampler: Sampler) -> int:
            return sampler.count() if sampler.scale > 1 and sampler.dice.chance(10) else 0

        return self.choices.choose(key, 0, MAX_REPEATS, sample) if self._powers.remembers else 0

    def _receive(self, moment: str, *values: Value) -> None:
        """Takes control from the program, which hands over the values."""
        if self.program.invariants:
            self.held += values
            pack(self.m, self.program, self.held, moment)

    # Statements

    def _step(self, key: str) -> None:
        held, callees = self.reachable(), () if self.script.isolated else self._interface.callees
        self.m.spend(4 + len(held))
        places = [each for each in held if self._is_writable(each)] if self._powers.writes else []
        if places and self.choices.rarely(f"{key}.writes", 35):
            self._write(places[self.choices.index(f"{key}.place", len(places))], key)
            return
        methods = [(each, *method) for each in held for method in methods_of(each)]
        if methods and not self.choices.rarely(f"{key}.other", 25):
            self._send(*methods[self.choices.index(f"{key}.method", len(methods))], key)
            return
        closures = [each for each in held if isinstance(each.value, Function | Suspension)]
        closures = [h for h in closures if isinstance(h.head, Arrow) or h.decl is types.LAZY]
        if closures and (not callees or self.choices.rarely(f"{key}.closure", 60)):
            closure = closures[self.choices.index(f"{key}.held", len(closures))]
            self._call(Handle(self.fixed(closure), closure.value, closure.type), key)
        elif callees:
            sample = partial(self._next_entry, held)
            index = self.choices.choose(f"{key}.entry", 0, len(callees) - 1, sample)
            self.m.covered.add(~index)
            self._call_entry(callees[index], key)

    def _next_entry(self, held: Sequence[Handle], sampler: Sampler) -> int:
        """Draws an entry. A sampler with a focus prefers one that takes a recent value."""
        interface, dice = self._interface, sampler.dice
        if held and sampler.focus and dice.chance(sampler.focus):
            decl = held[dice.below(1 + dice.below(len(held)))].decl
            if takers := decl and interface.takers.get(decl):
                return takers[interface.promising(takers, dice)]
        return dice.below(len(interface.callees))

    def _call_entry(self, entry: Callee, key: str) -> bool:
        entry.calls += 1
        handle = self._fetch(entry)
        if not _is_known(handle):
            raise Abandon(f"`{entry.binder.name}` is not supported")
        if not entry.arrows:
            self.script.handles.append(handle)
        if not self.choices.skipped(key):
            self.entries.append(entry)
        self.running.append(entry)
        is_useful = not entry.arrows or self._call(handle, key)
        self.running.pop()
        entry.useful += is_useful
        return is_useful

    def _call(self, callee: Handle, key: str) -> bool:
        head = expand(callee.type)
        if isinstance(head, Con):
            text = f"{self.spelling.library('Lazy.force')} {callee.text}"
            return self._perform(text, head.args[0], lambda: self.m.force(callee.value), key)
        if callee.text.startswith(NEW):  # its first parameter is for a class that inherits from it
            return self._apply(callee.text, callee.value, [NOTHING], arrows_of(head)[0].result, key)
        return self._apply(callee.text, callee.value, [], head, key)

    def _send(self, receiver: Handle, name: str, type: Type, key: str) -> None:
        text = f"{self.fixed(receiver)}#{name}"
        self._apply(text, receiver.value.values[name], [receiver.value], type, key)

    def _apply(
        self, callee: str, function: Function, hidden: list[Value], type: Type, key: str
    ) -> bool:
        """The function takes `hidden` arguments, which the text and the type do not have."""
        arrows, arity = arrows_of(type), function.arity - len(hidden)
        if 0 < arity < len(arrows) and self.choices.rarely(f"{key}.early", 50):
            arrows = arrows[:arity]  # so that the closure that it returns can be called twice
        format = unprintable_format(arrows)
        made = (
            [*self._arguments(arrows[:-1], key), format] if format else self._arguments(arrows, key)
        )
        result = arrows[-1].result if arrows else type
        if skipped := self.choices.skipped(key):
            if skipped == KEEPING_ITS_PLACE:
                self.script.handles.append(Handle("", UNSPECIFIED, result))
            return False
        # OCaml may learn the type of a callback's parameter from this call.
        text = call_text(callee, arrows, made, inferred=self.script is not self._top)
        args = [*hidden, *[value for value, _ in made]]
        is_useful = self._perform(text, result, lambda: self.m.call(function, args), key)
        if format:
            raise Abandon("the type of a result depends on a format")
        return is_useful

    def _arguments(self, arrows: Sequence[Arrow], key: str) -> list[Made]:
        """Callbacks are made last, so that they can use what is made for the other arguments."""
        order = sorted(range(len(arrows)), key=lambda i: isinstance(expand(arrows[i].param), Arrow))
        by_index = {index: self.make(arrows[index].param, f"{key}.a{index}") for index in order}
        return [by_index[index] for index in range(len(arrows))]

    def _perform(self, text: str, type: Type, action: Callable[[], Value], key: str) -> bool:
        """Returns whether the statement has made or changed a value."""
        line = Line(text, self.name("r"), _is(type, types.UNIT))
        script, depth, writes, useful = self.script, self._depth, self.m.writes, False
        script.lines.append(line)
        self.calls.append((key, line))
        try:
            result = action()
        except Thrown as thrown:
            if isinstance(thrown.exception, Failed):
                raise
            line.raised = True
            self._receive("the call raises", thrown.exception)
        else:
            self._receive("the call returns", result)
            useful = not isinstance(result, int | float | None) or _is_abstract(expand(type))
            if useful and not is_in_doubt(type):
                script.handles.append(Handle(line.name, result, type))
        self.script, self._depth = script, depth  # an effect may have suspended a callback
        self.was_useful = useful or (self.m.writes > writes and not line.raised)
        return self.was_useful

    def _is_writable(self, handle: Handle) -> bool:
        decl = handle.decl
        if not _is_known(handle):
            return False
        if decl is types.ARRAY or decl is types.BYTES:
            return len(handle.value) > 0
        return bool(decl and decl.fields and not decl.private and self._open_fields(decl))

    def _open_fields(self, decl: types.TypeDecl) -> list[types.Field]:
        """Returns the fields that a caller may write: none, if the type declares an invariant."""
        return [
            field
            for field in decl.fields or ()
            if field.mutable
            and field.name not in self._powers.guarded
            and (field.original or field).owner not in self.program.invariants
        ]

    def _write(self, place: Handle, key: str) -> None:
        type, library = expand(place.type), self.spelling.library
        assert isinstance(type, Con)
        target = atom(self.fixed(place))
        if type.decl.fields:
            fields = self._open_fields(type.decl)
            field = fields[self.choices.index(f"{key}.at", len(fields))]
            index, (value, text) = field.index, self.make(at_instance(field.type, type), f"{key}.v")
            statement = f"{field_text(target, type.decl, field.name, self.spelling)} <- {text}"
            if type.decl is types.REF and self.spelling.infix(":="):
                statement = f"{target} := {text}"
        else:
            index = self.choices.index(f"{key}.at", len(place.value))
            value, text = self.make(type.args[0] if type.args else Con(types.CHAR), f"{key}.v")
            setter = library("Array.set" if type.args else "Bytes.set")
            statement = f"{setter} {target} {index} {atom(text)}"
            if setter == "Array.set":
                statement = f"{target}.({index}) <- {text}"
        self.script.lines.append(Line(statement, is_unit=True))
        place.value[index] = value
        self.m.writes += 1

    # Arguments

    def abstract(self, type: Con, key: str) -> Made:
        if made := library_input(self, type, key):
            return made
        head = expand(type)
        assert isinstance(head, Con)
        made = None if self.choices.rarely(key + ANEW, 25) else self.existing(type, key)
        if made and not self.calls:  # a constant of the program
            self.choices.forks[key + ANEW] = 2
        if made is None and self._producing < DEEPEST_PRODUCER:
            made = self._produced(type, head.decl, key)
        made = made or self.existing(type, key)
        if made is None:
            raise Abandon(f"the caller has no `{type.decl.name}`")
        return made

    def _produced(self, type: Con, decl: types.TypeDecl, key: str) -> Made | None:
        """Builds a value, and keeps the cheapest way to do so as its type's recipe."""
        recipes, before, maker = self._interface.recipes, self.m.steps, key + BUILT
        sizes = len(self.choices.sizes)
        if decl in recipes:
            self.choices.follow(maker, recipes[decl].choices)
        self._producing += 1
        try:
            is_useful = self._produce(decl, maker)
        finally:
            self._producing -= 1
        made = self.existing(type, key)
        # A value that has no size, such as an empty one, cannot be varied.
        cost = (before - self.m.steps) * (1 if len(self.choices.sizes) > sizes else 4)
        is_cheapest = decl not in recipes or cost < recipes[decl].cost
        if made and is_useful and is_cheapest and self.script is self._top:
            recipes[decl] = Recipe(cost, self.choices.under(maker))
        return made

    def _produce(self, decl: types.TypeDecl, key: str) -> bool:
        """Calls an entry or a closure that may give a value of the type."""
        interface, script = self._interface, self.script
        makers = () if script.isolated else interface.makers(decl)
        closures = [each for each in script.handles if isinstance(each.head, Arrow)]
        closures = [each for each in closures if decl in yielded([each.type])]
        count = len(makers) + len(closures)

        def sample(sampler: Sampler) -> int:
            dice = sampler.dice
            if (position := dice.below(count)) >= len(makers):
                return position
            # The deeper it is, the fewer are tried of those that need more values in turn.
            return interface.promising(makers[: 1 + len(makers) // self._producing**2], dice)

        if not count:
            return False
        last = count - 1 if self._producing < DEEPEST_PRODUCER else 0
        position = self.choices.choose(key + MAKER, 0, last, sample)
        self.choices.forks[key + MAKER] = last + 1
        if position < len(makers):
            return self._call_entry(interface.callees[makers[position]], key)
        return self._call(closures[position - len(makers)], key)

    def function(self, type: Arrow, key: str) -> Made:
        arrows, outer = arrows_of(type), self.script
        result = head_of(arrows[-1].result)
        head = self.generic if isinstance(result, types.TypeVar) else result
        plain = _PLAIN.get(head.decl) if isinstance(head, Con) else None
        params = [(arrow.label, self.name("p")) for arrow in arrows]
        callback = Callback(params, self.name("n"), plain or leaving(self.spelling), [])
        self._callbacks.append(callback)
        visible = list(outer.handles)
        varies = self.choices.rarely(f"{key}.varies", 50)

        def call(m: Machine, *args: Value) -> Value:
            nth = min(len(callback.calls), DISTINCT_CALLS - 1) if varies else 0
            self.responses += [] if callback.calls else [f"{key}.c.0"]
            given = zip(params, args, arrows, strict=True)
            received = [Handle(name, arg, arrow.param) for (_, name), arg, arrow in given]
            callback.calls.append(Script([*visible, *received], outer.nesting + 1, outer.isolated))
            resumed = self.script, self._depth
            self.script, self._depth = callback.calls[-1], 2 * outer.nesting
            m.writes += varies
            try:
                self._receive("the callback is called", *args)
                return self._respond(result, f"{key}.c.{nth}")
            finally:
                self.script, self._depth = resumed

        return Function(len(arrows), call), f"({MARK}{len(self._callbacks) - 1}{MARK})"

    def _respond(self, type: Type, key: str) -> Value:
        script, choices = self.script, self.choices

        def sample(sampler: Sampler) -> int:
            return sampler.dice.pick((0, 0, 1, 1, 2)) if script.nesting == 1 else 0

        if script.nesting <= DEEPEST_CALLBACK:
            for step in range(choices.choose(f"{key}.s{LENGTH}", 0, 3, sample)):
                self._step(f"{key}.s.{step}")
        if choices.rarely(f"{key}.raises", 8):
            exception = _EXCEPTIONS[choices.index(f"{key}.exception", len(_EXCEPTIONS))]
            script.result = leaving(self.spelling, exception)
            throw(exception)
        made = self.existing(type, key) if choices.rarely(f"{key}.echoes", 20) else None
        value, script.result = made or self.make(type, f"{key}.r")
        return value


def calling(key: str, entry: int) -> Table:
    """The choices that make a statement a call of the entry."""
    return {f"{key}.entry": entry, f"{key}.writes": 0, f"{key}.other": 1, f"{key}.closure": 0}


def _is_known(handle: Handle) -> bool:
    return handle.value is not UNSPECIFIED


def _is(type: Type, decl: types.TypeDecl) -> bool:
    return isinstance(head := expand(type), Con) and head.decl is decl


def _is_abstract(type: Type) -> bool:
    return isinstance(type, Con) and type.decl.name not in types.PREDEFINED_TYPES
