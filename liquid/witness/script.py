"""The OCaml text of a caller, written while it runs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from itertools import groupby

from liquid.base.record import Record
from liquid.base.source import Source
from liquid.typed.types import Con, Product, Type, TypeDecl, expand, resolve
from liquid.witness.values import Value

MARK = "\0"  # around the number of a callback, whose text is known only after the run
_MODULE_PATH = r"[A-Z][\w']*(\.[A-Z][\w']*)*"
_MIN_REPEATS = 3  # of a statement, for it to be written as a loop


class Spelling:
    """How to name things after the file, which may have redefined the library's names."""

    def __init__(
        self,
        defined: Collection[str] = (),
        sources: Iterable[Source] = (),
        files: Collection[str] = (),
        types: Mapping[TypeDecl, str] = {},
    ) -> None:
        """Of a program of several `files`, `types` names the types as another file does."""
        self._files = files
        self._types = types
        whole = "\n".join([source.text for source in sources])
        self._taken = {*defined, *files, *re.findall(r"\b(?:module|exception)\s+(\w+)", whole)}
        self._taken |= {name.rpartition(".")[2] for name in defined}
        self._opens = re.search(r"\b(open|include)\b!?\s+[A-Z(]", whole) is not None
        self.names_of_stdlib = [name for name in ("Stdlib", "Pervasives") if name in whole]
        numeric = ("max_int", "min_int", "nan", "infinity", "neg_infinity", "+", "-", "lsl")
        self.prefix = "Stdlib." if any(map(self.hides, numeric)) else ""

    def within(self, types: Mapping[TypeDecl, str]) -> Spelling:
        """The same, where these types have other names. One that is called "_" has none."""
        other = copy(self)
        other._types = {**types, **self._types, **{d: n for d, n in types.items() if n == "_"}}
        return other

    def hides(self, name: str) -> bool:
        return self._opens or name.partition(".")[0] in self._taken

    def library(self, name: str) -> str:
        return f"Stdlib.{name}" if self.hides(name) else name

    def fresh(self, stem: str, number: int) -> str:
        name = f"{stem}{number}"
        while name in self._taken:
            name += "'"
        return name

    def infix(self, operator: str) -> bool:
        return operator not in self._taken

    def member(self, owner: TypeDecl, name: str) -> str:
        """A constructor or a field, in the module of its type. If that is an `F (X)` or has no
        name, OCaml finds it by the type."""
        module = "" if owner.inline or owner.nameless else self._type(owner).rpartition(".")[0]
        return f"{module}.{name}" if re.fullmatch(_MODULE_PATH, module) else name

    def annotation(self, type: Type) -> str:
        """Enough of a type to say whose constructors and fields a literal has."""
        type = resolve(type)
        if isinstance(type, Product):
            return f"({' * '.join(map(self.annotation, type.items))})"
        if (
            not isinstance(type, Con)
            or type.decl.nameless
            or type.decl.opaque
            or "_" in [self._type(type.decl), *type.decl.name.split(".")]
        ):
            return "_"
        args = f"({', '.join(map(self.annotation, type.args))}) " if type.args else ""
        return args + self._type(type.decl)

    def _type(self, decl: TypeDecl) -> str:
        shadowed = decl.name.partition(".")[0] in self._files
        return self._types.get(decl) or "Stdlib." * shadowed + decl.name


class Handle:
    """A value that the caller has, and an expression for it."""

    __slots__ = ("text", "value", "type", "head", "decl")

    def __init__(self, text: str, value: Value, type: Type) -> None:
        self.text, self.value, self.type = text, value, type
        self.head = head = expand(type)
        self.decl = head.decl if isinstance(head, Con) else None


class Line(Record, frozen=False):
    text: str
    name: str = ""  # of its result
    is_unit: bool = False
    raised: bool = False
    annotation: str = ""


class Script:
    """Statements, and the values in scope after them. A callback's body is a script of its own."""

    def __init__(
        self, handles: Sequence[Handle] = (), nesting: int = 0, isolated: bool = False
    ) -> None:
        self.lines: list[Line] = []
        self.handles = list(handles)
        self.nesting = nesting
        self.isolated = isolated  # it is in a functor's argument, so it can call no entry
        self.result = ""
        self.reached: tuple[object, list[Handle]] = None, []  # a memo of `reachable`

    def needed_lines(self) -> set[Line]:
        """The last, those that are there for their effect, and those whose results they use."""
        needed, used = set[Line](), set[str]()
        for line in reversed(self.lines):
            if not needed or line.name in used or (line.is_unit and not line.raised):
                needed.add(line)
                used.update(_words(line.text))
        return needed

    def render(self, spelling: Spelling, callbacks: Sequence[Callback]) -> str:
        def expand(text: str) -> str:
            parts = text.split(MARK)
            parts[1::2] = [callbacks[int(at)].render(spelling, callbacks) for at in parts[1::2]]
            return "".join(parts)

        result = expand(self.result)
        later, statements = set(_words(result)), []
        for line in reversed(self.lines):
            text = expand(line.text)
            if not result:
                result = text
            elif line.name in later:
                statements.append(f"let {line.name}{line.annotation} = {text} in")
            else:
                effect = text if line.is_unit else f"{spelling.library('ignore')} ({text})"
                statements.append(f"(try {effect} with _ -> ());" if line.raised else f"{effect};")
            later.update(_words(text))
        pieces = []
        for statement, copies in groupby(reversed(statements)):
            count = len(list(copies))
            loop = f"for _ = 1 to {count} do {statement[:-1]} done;"
            pieces += [loop] if count >= _MIN_REPEATS else [statement] * count
        return " ".join([*pieces, result or "()"]).removesuffix("; ()")


class Callback(Record):
    """A function that the caller passed, with what it did at each call."""

    params: Sequence[tuple[str, str]]  # their labels and names
    counter: str
    unused: str  # a body for the case that it is never called
    calls: list[Script]

    def render(self, spelling: Spelling, callbacks: Sequence[Callback]) -> str:
        counter, function = self.parts(spelling, callbacks)
        return f"{counter} in {function}" if counter else function

    def parts(self, spelling: Spelling, callbacks: Sequence[Callback]) -> tuple[str, str]:
        """The definition of its counter, if it needs one, and the function."""
        for call in self.calls:
            call.result = call.result or self.unused  # the run failed before it returned
        bodies = [call.render(spelling, callbacks) for call in self.calls] or [self.unused]
        while len(bodies) > 1 and bodies[-1] == bodies[-2]:
            bodies.pop()
        used = {word for body in bodies for word in _words(body)}
        names = [(label, name if name in used else "_") for label, name in self.params]
        head = "fun " + " ".join([f"{label}:{name}" if label else name for label, name in names])
        if len(bodies) == 1:
            return "", f"{head} -> {bodies[0]}"
        counter, library = self.counter, spelling.library
        arms = [f"{number} -> {body}" for number, body in enumerate(bodies[:-1], 1)]
        count = f"!{counter}" if spelling.infix("!") else f"Stdlib.( ! ) {counter}"
        return f"let {counter} = {library('ref')} 0", (
            f"{head} -> {library('incr')} {counter};"
            f" match {count} with {' | '.join(arms)} | _ -> {bodies[-1]}"
        )


def _words(text: str) -> list[str]:
    return re.findall(r"\b[a-z]\d+'*", text)
