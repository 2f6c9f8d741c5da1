"""Small correct programs on data structures, from specimens/, and the same with slips in them.

A specimen has the choices of grammar.txt, and also:

    <name>        on a line of its own, the section of that name
    $T $K         one element type for the whole program, and some constant of it
    (*? code *)   OCaml's side of an annotation, which the harness runs and the checker never sees
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from random import Random

from tests.fuzzing.generator import choose
from tests.fuzzing.slips import slip

_CONSTANTS = {
    "int": ["0", "1", "2", "(-1)"],
    "'a": ["0", "1"],
    "float": ["0.", "1.", "nan"],
    "string": ['""', '"a"', '"b"', '"ab"'],
    "(int * int)": ["(0, 1)", "(1, 0)", "(0, 0)"],
    "(int list)": ["[]", "[1]", "[0; 0]"],
}


@cache
def sections() -> dict[str, str]:
    paths = sorted(Path(__file__).with_name("specimens").glob("*.txt"))
    text = "".join(path.read_text() for path in paths)
    return {k: v.strip() for k, v in re.findall(r"(?ms)^== ([^\n]*)\n(.*?)(?=^== |\Z)", text)}


def names() -> list[str]:
    return [name for name in sections() if name[0] != "<"]


def specimen(random: Random, name: str, element: str = "int", mistakes: float = 0) -> str:
    text = choose(random, _included(name), mistakes).replace("$T", element)
    return re.sub(r"\$K", lambda _: random.choice(_CONSTANTS[element]), text) + "\n"


def damaged(random: Random, pattern: str = "") -> str:
    """One of those whose names have the pattern in them."""
    name = random.choice([name for name in names() if re.search(pattern, name)])
    element = random.choice(list(_CONSTANTS)) if random.random() < 0.5 else "int"
    plans = [(0, 1), (0, 1), (0, 2)]
    # Its own mistakes are the likeliest to tell, but one at a time: a second would hide the first.
    if own := _included(name).count("{{"):
        plans += [(1 / own, 0)] * 3 + [(0.5 / own, 1)]
    mistakes, slips = random.choice(plans)
    text = specimen(random, name, element, mistakes)
    for _ in range(slips):
        text = slip(random, text)
    return text


def _included(name: str) -> str:
    return re.sub(r"(?m)^<.*>$", lambda found: _included(found[0]), sections()[name])
