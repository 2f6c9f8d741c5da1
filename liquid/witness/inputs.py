"""Values of a given ML type, each with its OCaml text, as the run's choices say."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence

from liquid.core import tree as core
from liquid.logic import terms
from liquid.typed import types
from liquid.typed.types import (
    Arrow,
    Con,
    Constructor,
    Product,
    Row,
    Type,
    TypeVar,
    at_instance,
    expand,
)
from liquid.witness.choices import LONGEST_INPUT, LONGEST_LISTED, Sampler
from liquid.witness.claims import Claims
from liquid.witness.handles import arguments_of, head_of, reachable, same_type
from liquid.witness.machine import Machine, term_of
from liquid.witness.notation import (
    atom,
    char_text,
    constructed,
    float_text,
    integer_text,
    string_text,
)
from liquid.witness.script import Handle, Line, Script, Spelling
from liquid.witness.values import (
    MAX_INT,
    MIN_INT,
    UNSPECIFIED,
    Abandon,
    CountedList,
    Data,
    Function,
    Shape,
    Suspension,
    Symbolic,
    Value,
    Vector,
    linked,
    shape_of,
    shape_of_tag,
    struct,
)

Made = tuple[Value, str]

DEEPEST_VALUE = 14
DEEPEST_STRUCTURE = 50  # where the annotations may ask for a long one
CONTAINERS = (
    "Buffer.t Dynarray.t Queue.t Stack.t Hashtbl.t Bigarray.Array1.t Bigarray.Array2.t".split()
)
_WORDS = {types.INT32: ("l", 32), types.INT64: ("L", 64), types.NATIVEINT: ("n", 64)}
_INT = Con(types.INT)
_FLOAT = Con(types.FLOAT)
# What a type variable may stand for: only `int` is ordered and immutable. A ref of `nan` is
# physically equal to itself and yet not equal.
INSTANCES = (_INT, _FLOAT, Con(types.REF, (_INT,)), Con(types.REF, (_FLOAT,)))


class Inputs:
    """Makes arguments. `Caller` adds those that involve calls: functions and abstract values."""

    def __init__(
        self, m: Machine, program: core.Program, spelling: Spelling, generic: Type
    ) -> None:
        self.m = m
        self.program = program
        self.variants: dict[str, types.TypeDecl] = {}  # by their keys
        self.choices = m.choices
        self.spelling = spelling
        self.generic = generic
        self.integers: Collection[types.TypeDecl] = ()  # the abstract types that stand for `int`
        self.script = Script()
        self.held: list[Value] = []  # all that the client has made or been handed
        self._names: dict[str, int] = {}
        self._depth = 0

    def function(self, type: Arrow, key: str) -> Made:
        raise NotImplementedError

    def abstract(self, type: Con, key: str) -> Made:
        raise NotImplementedError

    def name(self, stem: str) -> str:
        self._names[stem] = self._names.get(stem, 0) + 1
        return self.spelling.fresh(stem, self._names[stem])

    def make(self, type: Type, key: str) -> Made:
        self.m.spend(2)
        head = head_of(type)
        if isinstance(head, TypeVar):
            head = self.generic
            if head is _INT:  # the program cannot take it for a size
                number = self.choices.number(key, MIN_INT, MAX_INT, Sampler.integer)
                return number, integer_text(number, prefix=self.spelling.prefix)
        elif isinstance(head, Con) and head.decl in self.integers:
            head = _INT
        if isinstance(head, Con) and (scalar := self._scalar(head, key)):
            return self._spelt(scalar) if head.decl is types.STRING else scalar
        if self._depth > (DEEPEST_STRUCTURE if self.m.structural else DEEPEST_VALUE):
            raise Abandon("the input is too deep")
        self._depth += 1
        try:
            shared = _has_identity(head)
            made = self._shared(head, key) if shared else self._spelt(self._fresh(head, key))
        finally:
            self._depth -= 1
        self.held.append(made[0])
        return made

    def reachable(self) -> list[Handle]:
        return reachable(self.script, self.m.writes, self.spelling)

    def existing(self, type: Type, key: str) -> Made | None:
        """One of the values of that type that the caller has."""
        handles, head = self.reachable(), expand(type)
        self.m.spend(len(handles))
        if isinstance(head, Con):  # which rules out most of them at once
            handles = [each for each in handles if each.decl is head.decl or not each.decl]
        fitting = [each for each in handles if same_type(each.type, type, self.generic)]
        if not fitting:
            return None
        index = self.choices.choose(f"{key}.had", 0, len(fitting) - 1, _mostly_first)
        # If the call that gave it is left out, the next older one stands in.
        known = [each for each in fitting[index:] + fitting if each.value is not UNSPECIFIED]
        return (known[0].value, self.fixed(known[0])) if known else None

    def fixed(self, handle: Handle) -> str:
        """Binds the value to a name, since a later write may change where its path leads."""
        if handle in self.script.handles:
            return handle.text
        self.script.lines.append(Line(handle.text, self.name("x")))
        return self.script.lines[-1].name

    def _spelt(self, made: Made) -> Made:
        """Notes a literal, for `==`. A name or a call may stand for a value that has others."""
        value, text = made
        constructor = isinstance(value, Data) and re.match(r"(\w+\.)*[A-Z]\w* ", text)
        if constructor or (text[0] in '[({"`' and not isinstance(value, Function)):
            self.m.spelt.setdefault(id(value), (value, (self.script, len(self.script.lines))))
        return made

    def _shared(self, type: Type, key: str) -> Made:
        """Makes a mutable value, or reuses one. A new one may be named, to be used again."""
        reusable = self.script.handles and self.choices.rarely(f"{key}.again", 40)
        if reusable and (made := self.existing(type, key)):
            return made
        value, text = self._spelt(self._fresh(type, key))
        often = 80 if type is self.generic else 25  # a generic ref is there to be written to
        if self._depth > 2 or not self.choices.rarely(f"{key}.kept", often):
            return value, text
        ambiguous = "{" in text or any(letter.isupper() for letter in text.partition('"')[0])
        name = self.name("x")
        self.script.lines.append(
            Line(text, name, annotation=f" : {self.spelling.annotation(type)}" * ambiguous)
        )
        self.script.handles.append(Handle(name, value, type))
        return value, name

    def _scalar(self, type: Con, key: str) -> Made | None:
        decl, choices, prefix = type.decl, self.choices, self.spelling.prefix
        if decl is types.INT:
            number = choices.integer(key)
            return number, integer_text(number, prefix=prefix)
        if decl is types.UNIT:
            return None, "()"
        if decl is types.BOOL:
            truth = self._alternative(key, 2, lambda sampler: sampler.dice.below(2)) == 1
            return truth, str(truth).lower()
        if decl is types.CHAR:
            code = choices.letter(key)
            return code, char_text(code)
        if decl is types.FLOAT:
            real = choices.real(key)
            return real, float_text(real, prefix)
        if decl is types.STRING:
            return self._text(key, "String")
        if decl in _WORDS:
            suffix, bits = _WORDS[decl]
            self.m.odd_layouts = True
            word = choices.word(key, bits)
            return word, f"{word:d}{suffix}"
        return None

    def _text(self, key: str, module: str) -> Made:
        content = self.choices.text(key)
        self.m.spend(min(len(content), LONGEST_LISTED))
        library = self.spelling.library
        if len(content) > LONGEST_LISTED:
            return content, f"{library(f'{module}.make')} {len(content)} {char_text(content[0])}"
        literal = string_text(content)
        return content, f"{library('Bytes.of_string')} {literal}" if module == "Bytes" else literal

    def _alternative(self, key: str, count: int, sample: Callable[[Sampler], int]) -> int:
        index = self.choices.number(key, 0, count - 1, sample)
        self.choices.forks[key] = count
        if self.m.tracing and type(index) is Symbolic:
            self.m.note(terms.equal(term_of(index), terms.number(+index)), (count, +index))
        return +index

    def _fresh(self, type: Type, key: str) -> Made:
        if isinstance(type, Arrow):
            return self.function(type, key)
        if isinstance(type, Product):
            values, texts = self._several(type.items, key)
            return tuple(values), f"({', '.join(texts)})"
        if isinstance(type, Row):
            return self._tagged(type, key)
        assert isinstance(type, Con)
        decl = type.decl
        if decl in (types.ARRAY, types.LIST):
            return self._sequence(type, key)
        if decl is types.BYTES:
            return self._text(key, "Bytes")
        if decl is types.EXN:
            return Data(Shape("Exit", "Exit", None)), self.spelling.library("Exit")
        if decl is types.LAZY:
            value, text = self.make(type.args[0], key)
            return Suspension(None, value), f"lazy {atom(text)}"
        cases = [
            case
            for case in decl.constructors or ()
            if not case.scheme or arguments_of(case, type, self.generic) is not None
        ]
        is_opaque = decl.manifest or any(field.scheme for field in decl.fields or ())
        if decl.private or decl.conflated or is_opaque or not (decl.fields or cases):
            return self.abstract(type, key)
        value, text = self._record(type, key) if decl.fields else self._variant(type, cases, key)
        if self.program.invariants:
            Claims(self.m, self.program, None).uphold(value)
        return value, text

    def _several(self, wanted: Sequence[Type], key: str) -> tuple[list[Value], list[str]]:
        made = [self.make(type, f"{key}.{index}") for index, type in enumerate(wanted)]
        return [value for value, _ in made], [text for _, text in made]

    def _sequence(self, type: Con, key: str) -> Made:
        library, is_list = self.spelling.library, type.decl is types.LIST
        length = self.choices.length(key, 1 if self._depth > 4 else LONGEST_INPUT)
        if length > LONGEST_LISTED:
            value, text = self.make(type.args[0], f"{key}.0")
            self.m.spend(length // 8)
            values, text = [value] * length, f"{library('Array.make')} {length:d} {atom(text)}"
            text = f"{library('Array.to_list')} ({text})" if is_list else text
        else:
            values, texts = self._several(type.args * length, key)
            text = f"[{'; '.join(texts)}]" if is_list else f"[|{'; '.join(texts)}|]"
        if not is_list:
            array = Vector(values)
            array.size = length
            return array, text
        cells = linked(values)
        if isinstance(length, Symbolic):
            self.m.branch(">", length, 0, length > 0, type)
            cells = CountedList(cells.shape, cells.args)
            cells.size = length
        return cells, text

    def _record(self, type: Con, key: str) -> Made:
        fields = type.decl.fields or ()
        values, texts = self._several([at_instance(field.type, type) for field in fields], key)
        if type.decl is types.REF:
            return struct(type.decl, values), f"{self.spelling.library('ref')} {atom(texts[0])}"
        names = [
            self.spelling.member(type.decl, fields[0].name),
            *[field.name for field in fields[1:]],
        ]
        pairs = [f"{name} = {text}" for name, text in zip(names, texts, strict=True)]
        return struct((fields[0].original or fields[0]).owner, values), f"{{ {'; '.join(pairs)} }}"

    def _variant(self, type: Con, possible: list[Constructor], key: str) -> Made:
        cases = sorted(possible, key=_weight)
        leaves = sum(_weight(case)[0] == _weight(cases[0])[0] for case in cases)

        def sample(sampler: Sampler) -> int:
            return sampler.constructor(key, type.decl, leaves, len(cases), self._depth)

        if self.m.structural and leaves < len(cases):
            self.variants[key] = type.decl
            self.choices.graft(key, type.decl, chain=_weight(cases[-1])[0] == 1)
        case = cases[self._alternative(f"{key}.case", len(cases), sample)]
        values, texts = self._several(arguments_of(case, type, self.generic) or (), key)
        name = self.spelling.member(type.decl, case.name)
        return Data(shape_of(case), tuple(values)), constructed(name, texts)

    def _tagged(self, type: Row, key: str) -> Made:
        tags = list(type.tags.items())
        if not type.closed and "Other" not in type.tags:
            tags.append(("Other", None))
        index = self._alternative(f"{key}.case", len(tags), lambda s: s.dice.below(len(tags)))
        name, payload = tags[index]
        values, texts = self._several([payload] if payload else [], key)
        return Data(shape_of_tag(name), tuple(values)), constructed(f"`{name}", texts)


def _mostly_first(sampler: Sampler) -> int:
    return sampler.dice.pick((0, 0, 0, 1, 1, 2, 3, 5))


def _has_identity(type: Type) -> bool:
    if not isinstance(type, Con):
        return False
    decl = type.decl
    if decl.fields:
        return not decl.inline and not decl.private
    return decl in (types.ARRAY, types.BYTES) or decl.name in CONTAINERS


def _weight(case: Constructor) -> tuple[int, int]:
    """Ranks a constructor by its recursive arguments, and then by all its arguments."""
    heads = [expand(arg) for arg in (types.parts(case.scheme.param) if case.scheme else case.args)]
    heads += [expand(part) for head in heads if isinstance(head, Product) for part in head.items]
    decls = [head.decl for head in heads if isinstance(head, Con)]
    decls += [
        t.decl
        for d in decls
        if d.inline
        for f in d.fields or ()
        if isinstance(t := expand(f.type), Con)
    ]
    return decls.count(case.owner), len(heads)
