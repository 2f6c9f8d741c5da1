"""One small change to a specimen's code. Its annotations, and their tests, stay as they are."""

from __future__ import annotations

import re
from collections.abc import Iterator
from random import Random

_SWAPS = {
    " < ": [" <= ", " > ", " <> "],
    " <= ": [" < ", " >= ", " <> "],
    " > ": [" >= ", " < "],
    " >= ": [" > ", " <= "],
    " + ": [" - "],
    " - ": [" + "],
    " && ": [" || "],
    " 0": [" 1", " (-1)"],
    " 1": [" 0", " 2"],
    " 2": [" 1", " 3"],
    ".lo": [".hi"],
    ".hi": [".lo"],
}
_SWAPPED = re.compile("|".join(map(re.escape, _SWAPS)))
# The specimens name their variables by type, so a swap within a group is likely to be well typed.
_GROUPS = [group.split() for group in ("x y z", "i j n m", "l r t u l' r'", "s o", "a b", "r q")]
_VARIABLE = re.compile(r"(?<![\w.'])[a-z]'?(?![\w'])")
_NOT_CODE = re.compile(r"(?ms)\(\*.*?\*\)|\bsig\b.*?\bend\b|^type [^\n]*")
_STATEMENT = re.compile(r"(?m)^ +((?:[\w.()!]+ (?:<-|:=)|incr|decr) [^;\n]*)(;?)$")
_HOOK = "let hook = ref (fun () -> ())\nlet set_hook f = hook := f\n"
_INTERRUPTIONS = [
    "!hook ()",
    "!hook ()",
    "if Random.int 2 = 0 then raise Exit",
    'if Random.int 2 = 0 then failwith ""',
    "ignore (List.assoc (Random.int 2) [0, 0])",
    "ignore (compare succ pred)",
]
# What may raise while an object is unpacked. The coin is tossed early, since a call would pack it.
_QUIET = ["1 / coin", "[|0|].(coin)", "Array.make (coin - 1) 0", '"a".[coin]', "coin + 1"]
_DISGUISES = [
    "(fun () -> %s) ()",
    "List.iter (fun () -> %s) [(); ()]",
    "if Random.int 2 = 0 then (%s)",
    "(try %s; raise Exit with Exit -> ())",
    "hook := (fun () -> %s)",
    "()",
]

Edit = tuple[int, int, str]


def slip(random: Random, text: str) -> str:
    code = _NOT_CODE.sub(lambda found: "#" * len(found[0]), text)
    kinds = [_operators, _variables, _reorderings, _interruptions, _interruptions, _disguises]
    edits = [found for kind in kinds if (found := list(kind(code)))]
    start, end, new = random.choice(random.choice(edits))
    text = text[:start] + new + text[end:]
    return _HOOK + text if "hook" in new and _HOOK not in text else text


def _operators(code: str) -> Iterator[Edit]:
    for found in _SWAPPED.finditer(code):
        yield from ((*found.span(), new) for new in _SWAPS[found[0]])


def _variables(code: str) -> Iterator[Edit]:
    """A use becomes another variable that its definition has mentioned by then."""
    for found in _VARIABLE.finditer(code):
        earlier = _VARIABLE.findall(code, code.rfind("\nlet ", 0, found.start()) + 1, found.start())
        alike = {name for group in _GROUPS if found[0] in group for name in group} - {found[0]}
        if found[0] in earlier:
            yield from ((*found.span(), new) for new in sorted(alike.intersection(earlier)))


def _reorderings(code: str) -> Iterator[Edit]:
    writes = list(_STATEMENT.finditer(code))
    for first, second in zip(writes, writes[1:], strict=False):
        gap = code[first.end(1) : second.start(1)]
        if gap.strip() == ";":
            yield first.start(1), second.end(1), second[1] + gap + first[1]
            yield first.start(1), second.end(1), f"ignore (({first[1]}),\n    ({second[1]}))"


def _interruptions(code: str) -> Iterator[Edit]:
    for write in _STATEMENT.finditer(code):
        for each in _INTERRUPTIONS if write[2] else ():
            yield *write.span(1), f"{write[1]}; ({each})"
        for each in _QUIET if write[2] else ():
            yield *write.span(1), f"let coin = Random.int 2 in {write[1]}; ignore ({each})"


def _disguises(code: str) -> Iterator[Edit]:
    for write in _STATEMENT.finditer(code):
        yield from ((*write.span(1), each.replace("%s", write[1])) for each in _DISGUISES)
        if target := re.match(r"([a-z])\.", write[1]):
            for alias in (target[1], f"List.hd [{target[1]}]"):
                yield *write.span(1), f"let alias = {alias} in alias{write[1][1:]}"
