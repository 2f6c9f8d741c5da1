"""The types of a program's entries, as the harness wants them and as a source of literals."""

from __future__ import annotations

from collections.abc import Container
from random import Random

from liquid.typed import types as ml

_SIMPLE = {ml.INT: "Int", ml.CHAR: "Char", ml.FLOAT: "Float", ml.STRING: "String"}
_SIMPLE[ml.BYTES] = "Bytes"
_LITERALS = {
    ml.INT: "0 0 1 1 2 3 5 (-1) (-2) 32 max_int min_int".split(),
    ml.CHAR: "'a' 'e' '\\255'".split(),
    ml.FLOAT: "0. 1. (-2.5) nan".split(),
    ml.STRING: '"" "a" "bab"'.split(),
    ml.BYTES: ["Bytes.empty", '(Bytes.of_string "ab")'],
}


class Table:
    """Numbers the types, so that recursive ones can be described. Of those that are `guarded` by
    an invariant, the harness only passes back what it was given."""

    def __init__(self, guarded: Container[ml.TypeDecl]) -> None:
        self._guarded = guarded
        self._numbers: dict[object, int] = {}
        self._rows: dict[int, str] = {}

    def __str__(self) -> str:
        return f"Harness.[|{'; '.join(row for _, row in sorted(self._rows.items()))}|]"

    def number(self, type: ml.Type) -> int:
        key = _key(type)
        if key not in self._numbers:
            number = self._numbers[key] = len(self._numbers)
            self._rows[number] = self._describe(ml.expand(type))
        return self._numbers[key]

    def _describe(self, type: ml.Type) -> str:
        match type:
            case ml.TypeVar():
                return "Variable"
            case ml.Arrow(_, param, result):
                return f"Arrow ({self.number(param)}, {self.number(result)})"
            case ml.Product(items):
                return self._data(0, [[(item, False) for item in items]])
            case ml.Con(decl) if decl in self._guarded:
                return "Abstract"
            case ml.Con(decl) if decl in _SIMPLE:
                return _SIMPLE[decl]
            case ml.Con(ml.ARRAY, (element,)):
                return f"Array {self.number(element)}"
            case ml.Con(decl) if decl.fields and not decl.inline:
                fields = [(ml.at_instance(f.type, type), f.mutable) for f in decl.fields]
                if any(_key(each) != (ml.FLOAT,) for each, _ in fields):  # those are unboxed
                    return self._data(0, [fields])
            case ml.Con(decl) if decl.constructors and decl is not ml.EXN:
                cases = [[ml.at_instance(a, type) for a in c.args] for c in decl.constructors]
                if not any(_is_inline(arg) for case in cases for arg in case):
                    blocks = [[(arg, False) for arg in case] for case in cases if case]
                    return self._data(len(cases) - len(blocks), blocks)
        return "Abstract"

    def _data(self, constants: int, blocks: list[list[tuple[ml.Type, bool]]]) -> str:
        rows = [
            "; ".join(f"{self.number(type)}, {str(mutable).lower()}" for type, mutable in block)
            for block in blocks
        ]
        return f"Data ({constants}, [{'; '.join(f'[{row}]' for row in rows)}])"


def _is_inline(type: ml.Type) -> bool:
    return isinstance(type, ml.Con) and type.decl.inline


def _key(type: ml.Type) -> object:
    type = ml.expand(type)
    if isinstance(type, ml.TypeVar):
        return "variable"
    head = type.decl if isinstance(type, ml.Con) else type.__class__
    return head, *map(_key, ml.parts(type))


def call(random: Random, name: str, type: ml.Type) -> tuple[str, ml.Type]:
    """The text of a full application, and its type."""
    words = [name]
    while isinstance(type := ml.expand(type), ml.Arrow):
        words.append(f"{type.label}{':' * bool(type.label)}{_literal(random, type.param, 3)}")
        type = type.result
    return " ".join(words), type


def _literal(random: Random, type: ml.Type, size: int) -> str:
    def part(each: ml.Type) -> str:
        whole = ml.at_instance(each, type) if isinstance(type, ml.Con) else each
        return _literal(random, whole, size - 1)

    match type := ml.expand(type):
        case ml.TypeVar():
            return random.choice(_LITERALS[ml.FLOAT])
        case ml.Arrow(_, ml.Arrow(_, param), result):
            return f"(fun f -> ignore (f {part(param)}); {part(result)})"
        case ml.Arrow(_, _, result):
            return f"(fun _ -> {part(result) if random.randrange(8) else 'raise Exit'})"
        case ml.Product(items):
            return f"({', '.join(map(part, items))})"
        case ml.Con(decl) if decl in _LITERALS:
            return random.choice(_LITERALS[decl])
        case ml.Con(ml.ARRAY | ml.LIST as decl, (element,)):
            text = "; ".join(part(element) for _ in range(random.randrange(4)))
            return f"[{text}]" if decl is ml.LIST else f"[|{text}|]"
        case ml.Con(decl) if decl.fields:
            return f"{{{'; '.join(f'{f.name} = {part(f.type)}' for f in decl.fields)}}}"
        case ml.Con(decl) if decl.constructors and size > -3:
            bare = [each for each in decl.constructors if not each.args and size <= 0]
            head = random.choice(bare or decl.constructors)
            args = ", ".join(map(part, head.args))
            return f"({head.name} ({args}))" if args else head.name
    return "(raise Exit)"
