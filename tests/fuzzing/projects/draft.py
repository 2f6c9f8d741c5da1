"""The choices that make one project, and the notation of its templates.

$name          a value that the caller gives
[[a ~ b]]      either
{{a ~ b ~ c}}  a, which is right; or, if this is the project's one slip, one of the others
(*? code *)    code that only the oracle runs
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from random import Random
from string import Template
from typing import TypeVar

from tests.fuzzing.projects.tree import File, Item

T = TypeVar("T")

BIGSTRING = "(char, Bigarray.int8_unsigned_elt, Bigarray.c_layout) Bigarray.Array1.t"
# For each type of parameter: what a client passes, and what a test does.
_ARGUMENTS = {
    "unit": ("()", "()"),
    "int": ("(Client.int ())", "1"),
    "string": ("(Client.string ())", '"12345678.ml"'),
    "bytes": ("(Client.bytes ())", "(Bytes.make 12 'a')"),
    "int list": ("(Client.list Client.int)", "[1; 2]"),
    "string list": ("(Client.list Client.string)", '["a"]'),
    "int array": ("(Client.array ())", "[|1; 2|]"),
    "(unit -> unit)": ("Client.meddle", "ignore"),
    BIGSTRING: ("(Client.bigstring ())", "Bigarray.(Array1.create char c_layout 12)"),
}
# Of an odd number of closing brackets, the first is OCaml's.
_TOKEN = re.compile(r"(\[\[|\{\{|\]\](?=(?:\]\])*(?!\]))|\}\}(?=(?:\}\})*(?!\}))| ~ )")


class Draft:
    """Two drafts with one seed make the same choices, but for the slip."""

    def __init__(self, seed: str, slip: int | None = None) -> None:
        self._seed, self._random = seed, Random(seed)
        self._slip = slip
        self._names = 0
        self.chances = 0  # to slip, so far
        self.interface = self.chance(0.35)  # whether the main file has an .mli
        self.neighbours: list[File] = []  # those that the main file needs

    def fork(self) -> Draft:
        """For choices that must be the same after a slip, however many it led to."""
        fork = Draft(f"{self._seed} fork")
        fork._names = 100
        return fork

    def chance(self, share: float) -> bool:
        return self._random.random() < share

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self._random.random() * len(options))]

    def some(self, options: Sequence[T], least: int, most: int) -> list[T]:
        return [self.pick(options) for _ in range(self.pick(range(least, most + 1)))]

    def slips(self) -> bool:
        self.chances += 1
        return self.chances - 1 == self._slip

    def name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"

    def text(self, template: str, /, **values: object) -> str:
        """Choices are settled outermost first, so a slip is never in a part that is left out."""
        random = Random(self._random.random())  # a slip leaves later choices as they were

        def settle(parts: list) -> str:
            return "".join(part if isinstance(part, str) else choose(*part) for part in parts)

        def choose(bracket: str, options: list) -> str:
            if bracket == "[[":
                return settle(random.choice(options))
            wrong = random.choice(options[1:])
            return settle(wrong if self.slips() else options[0])

        return Template(settle(_parse(template))).safe_substitute(values)

    def function(self, stem: str, parameters: Mapping[str, str], body: str) -> Item:
        """One that gives `()`, and that a client calls with any arguments."""
        name, types = self.name(stem), list(parameters.values()) or ["unit"]
        head = " ".join(f"({each} : {type})" for each, type in parameters.items()) or "()"
        calls = [" ".join([name, *(_ARGUMENTS[t][side] for t in types)]) for side in (0, 1)]
        signature = f"val {name} : {' -> '.join(types)} -> unit"
        return Item(f"let {name} {head} =\n  {body}", signature, name, (calls[0],), calls[1])


def declaration(text: str) -> Item:
    """One that reads the same in a signature."""
    return Item(text, text)


def _parse(template: str) -> list:
    """Text, and pairs of an opening bracket and the parsed options."""
    stack: list[tuple[str, list[list]]] = [("", [[]])]
    for token in _TOKEN.split(template):
        if token in ("[[", "{{"):
            stack.append((token, [[]]))
        elif token in ("]]", "}}"):
            choice = stack.pop()
            stack[-1][1][-1].append(choice)
        elif token == " ~ ":
            stack[-1][1].append([])
        else:
            stack[-1][1][-1].append(token)
    ((_, (parts,)),) = stack
    return parts
