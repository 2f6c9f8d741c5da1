"""A caller of the program: it calls entries and closures, writes to data, and passes callbacks."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.syntax.tokens import NEW
from liquid.typed import types
from liquid.typed.types import Arrow, Con, Type, at_instance, expand
from liquid.witness.choices import LENGTH, Sampler
from liquid.witness.claims import pack
from liquid.witness.handles import (
    field_text,
    head_of,
    is_in_doubt,
    leaving,
    methods_of,
    reachable,
    yields,
)
from liquid.witness.inputs import Inputs, Made
from liquid.witness.library_inputs import library_input
from liquid.witness.machine import Machine
from liquid.witness.notation import atom
from liquid.witness.script import MARK, Callback, Handle, Line, Script, Spelling
from liquid.witness.values import (
    NOTHING,
    Abandon,
    Failed,
    Function,
    Suspension,
    Thrown,
    Value,
    throw,
)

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
    spelling: Spelling
    instances: Sequence[Type]  # what a type variable may stand for
    remembers: bool  # whether one call can affect another
    writes: bool  # whether it may write to data, which it may not if a `val` refines contents
    guarded: frozenset[str]  # fields that an invariant mentions, wherever they are


class Caller(Inputs):
    def __init__(self, m: Machine, powers: Powers, entries: Sequence[Handle]) -> None:
        count = len(powers.instances)
        instance = m.choices.index("instance", count) if count > 1 else 0
        super().__init__(m, powers.program, powers.spelling, powers.instances[instance])
        self._powers = powers
        self._entries = [each for each in entries if _arrows(each.type)]
        self._callbacks: list[Callback] = []
        self._producing = 0
        self.steps_left = m.steps  # after the top level
        self._top = self.script
        self.script.handles += [each for each in entries if each not in self._entries]
        self.held += [each.value for each in entries]

    def run(self) -> None:
        def sample(sampler: Sampler) -> int:
            several = self._powers.remembers and sampler.dice.chance(60)
            return 1 + sampler.dice.below(2 * sampler.scale) if several else 1

        self._receive("the top level ends")
        if self._entries or self.script.handles:
            for step in range(max(self.choices.choose("s" + LENGTH, 0, MAX_STEPS, sample), 1)):
                for _ in range(1 + self._repeats(f"s.{step}.more")):
                    self._step(f"s.{step}")

    def text(self) -> str:
        return self._top.render(self.spelling, self._callbacks)

    def _repeats(self, key: str) -> int:
        def sample(sampler: Sampler) -> int:
            return sampler.count() if sampler.scale > 1 and sampler.dice.chance(10) else 0

        return self.choices.choose(key, 0, MAX_REPEATS, sample) if self._powers.remembers else 0

    def _receive(self, moment: str, *values: Value) -> None:
        """Takes control from the program, which hands over the values."""
        self.held += values
        pack(self.m, self.program, self.held, moment)

    # Statements

    def _step(self, key: str) -> None:
        held = reachable(self.script.handles, self.spelling)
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
        closures = [each for each in closures if _arrows(each.type) or _is(each.type, types.LAZY)]
        if closures and (not self._entries or self.choices.rarely(f"{key}.closure", 60)):
            closure = closures[self.choices.index(f"{key}.held", len(closures))]
            self._call(Handle(self.fixed(closure), closure.value, closure.type), key)
        elif self._entries:
            index = self.choices.index(f"{key}.entry", len(self._entries))
            self.m.covered.add(~index)
            self._call(self._entries[index], key)

    def _call(self, callee: Handle, key: str) -> None:
        head = expand(callee.type)
        if isinstance(head, Con):
            text = f"{self.spelling.library('Lazy.force')} {callee.text}"
            self._perform(text, head.args[0], lambda: self.m.force(callee.value))
            return
        if callee.text.startswith(NEW):  # its first parameter is for a class that inherits from it
            self._apply(callee.text, callee.value, [NOTHING], _arrows(head)[0].result, key)
        else:
            self._apply(callee.text, callee.value, [], head, key)

    def _send(self, receiver: Handle, name: str, type: Type, key: str) -> None:
        text = f"{self.fixed(receiver)}#{name}"
        self._apply(text, receiver.value.values[name], [receiver.value], type, key)

    def _apply(
        self, callee: str, function: Function, hidden: list[Value], type: Type, key: str
    ) -> None:
        """The function takes `hidden` arguments, which the text and the type do not have."""
        arrows, arity = _arrows(type), function.arity - len(hidden)
        if 0 < arity < len(arrows) and self.choices.rarely(f"{key}.early", 50):
            arrows = arrows[:arity]  # so that the closure that it returns can be called twice
        made = [self.make(arrow.param, f"{key}.a{index}") for index, arrow in enumerate(arrows)]
        words = [callee]
        inferred = self.script is not self._top  # OCaml may learn the callee's type from this call
        for index, (arrow, (value, text)) in enumerate(zip(arrows, made, strict=True)):
            if not arrow.label:
                words.append(atom(text))
            elif arrow.label[0] == "~" or inferred or not text.startswith(("None", "Some ")):
                words.append(f"{arrow.label}:{atom(text)}")
            elif value.args:
                words.append(f"~{arrow.label[1:]}:{text.removeprefix('Some ')}")
            elif all(later.label for later in arrows[index:]):
                words.append(f"{arrow.label}:None")
        args, result = (
            [*hidden, *[value for value, _ in made]],
            arrows[-1].result if arrows else type,
        )
        self._perform(" ".join(words), result, lambda: self.m.call(function, args))

    def _perform(self, text: str, type: Type, action: Callable[[], Value]) -> None:
        line = Line(text, self.name("r"), _is(type, types.UNIT))
        script, depth = self.script, self._depth
        script.lines.append(line)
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

    def _is_writable(self, handle: Handle) -> bool:
        type = expand(handle.type)
        if not isinstance(type, Con) or type.decl.private:
            return False
        if type.decl in (types.ARRAY, types.BYTES):
            return len(handle.value) > 0
        return bool(self._open_fields(type.decl))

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
        held = reachable(self.script.handles, self.spelling)
        callees = [*self._entries, *[h for h in held if h in self.script.handles]]
        head = expand(type)
        assert isinstance(head, Con)
        makers = [h for h in callees if _arrows(h.type) and yields(h.type, head.decl)]
        makers.sort(key=lambda h: sum(yields(a.param, head.decl) for a in _arrows(h.type)))
        made = None if self.choices.rarely(f"{key}.new", 25) else self.existing(type, key)
        if made is None and makers and self._producing < DEEPEST_PRODUCER:
            count = len(makers) if self._producing < DEEPEST_PRODUCER - 1 else 1
            self._producing += 1
            try:
                self._call(makers[self.choices.index(f"{key}.maker", count)], f"{key}.made")
            finally:
                self._producing -= 1
        made = made or self.existing(type, key)
        if made is None:
            raise Abandon(f"the caller has no `{type.decl.name}`")
        return made

    def function(self, type: Arrow, key: str) -> Made:
        arrows, outer = _arrows(type), self.script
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
            given = zip(params, args, arrows, strict=True)
            received = [Handle(name, arg, arrow.param) for (_, name), arg, arrow in given]
            callback.calls.append(Script([*visible, *received], outer.nesting + 1))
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


def _arrows(type: Type) -> list[Arrow]:
    found = []
    while isinstance(type := expand(type), Arrow):
        found.append(type)
        type = type.result
    return found


def _is(type: Type, decl: types.TypeDecl) -> bool:
    return isinstance(head := expand(type), Con) and head.decl is decl


def _is_abstract(type: Type) -> bool:
    return isinstance(type, Con) and type.decl.name not in types.PREDEFINED_TYPES
