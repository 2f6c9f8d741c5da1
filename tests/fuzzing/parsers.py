"""Damaged programs, annotations and qualifiers, for which the checker must still give a report."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

import liquid
from tests.fuzzing.faults import Case, Fault, watched

_ROOT = Path(__file__).parents[2]
_LONGEST = 1500  # bytes of a program to start from
_TOKEN = re.compile(rb"\(\*@?|\*\)|[\w']+|[-+*/<>=|&:.@^~?!]+|\s+|.", re.S)
_ANNOTATION = re.compile(rb"(?s)\(\*@(.*?)\*\)")
_ODD = [
    *rb"""( ) [ ] { } [| |] (* *) (*@ " ' {| |} \ '\999' "\u{d800}" 0x 1e 0b2 _ ;; # ` ~ ? ^ .
    99999999999999999999 -4611686018427387904 [@ [%% 'a -> : :: | * / mod len v val type qualif
    ~A (A:int) {<,<=} {**} [0,1] let rec and in fun match with module struct end 0""".split(),
    *[each.encode() for each in "ν⋆≤é\0\r\n"],
    b"\xff",
]
_HOST = b"let sum a n =\n  let s = ref 0 in\n  for i = 0 to n - 1 do s := !s + a.(i) done; !s\n"


@cache
def _corpus() -> dict[str, list[dict[str, bytes]]]:
    """Sets of files by their suffixes, under the suffix of the one to damage."""
    paths = sorted((_ROOT / "tests/programs").rglob("*.ml"))
    programs = [text for path in paths if len(text := path.read_bytes()) <= _LONGEST]
    corpus = {".ml": [{".ml": text} for text in programs]}
    corpus[".mlq"] = [
        {".ml": _ANNOTATION.sub(b"", text), ".mlq": b"\n".join(found)}
        for text in programs
        if (found := _ANNOTATION.findall(text))
    ]
    for suffix in ".mlq", ".mli", ".quals", ".hquals":
        corpus.setdefault(suffix, []).extend(
            {".ml": path.read_bytes(), suffix: path.with_suffix(suffix).read_bytes()}
            for path in paths
            if path.with_suffix(suffix).exists()
        )
    shipped = sorted((_ROOT / "qualifiers").glob("*.quals"))
    corpus[".quals"] += [{".ml": _HOST, ".quals": path.read_bytes()} for path in shipped]
    return corpus


def damage(random: Random, text: bytes) -> bytes:
    """Outside comments, where it can be noticed."""
    tokens = _TOKEN.findall(re.sub(rb"(?s)\(\*[^@].*?\*\)", b"", text)) or [b" "]
    words = [index for index, token in enumerate(tokens) if token.strip()] or [0]
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        here, there = random.choice(words), random.choice(words)
        token = tokens[here]
        match random.randrange(8):
            case 0:
                tokens[here] = b""
            case 1:
                tokens[here] = token * random.choice([2, 3, 200])
            case 2:
                tokens[here], tokens[there] = tokens[there], token
            case 3:
                tokens[here] = random.choice(_ODD) + random.choice([b"", b" " + token])
            case 4:
                at = random.randrange(len(token) + 1)
                tokens[here] = token[:at] + random.randbytes(1) + token[at + 1 :]
            case 5:
                tokens[here:] = [b""] * (len(tokens) - here)
            case _:  # one word for another, which often still parses
                alike = [t for t in tokens if t.strip() and t.isalnum() == token.isalnum()]
                tokens[here] = random.choice(alike or [b""])
    return b"".join(tokens)


def fuzz_parsers(random: Random, counts: Counter[str]) -> list[Fault]:
    """Checks one damaged input."""
    suffix = random.choice([".ml", ".ml", ".ml", ".mlq", ".mlq", ".mli", ".quals", ".hquals"])
    files = dict(random.choice(_corpus()[suffix]))
    files[suffix] = damage(random, files[suffix])
    text = "".join(f"(* {name} *)\n{data.decode('latin-1')}\n" for name, data in files.items())
    faults: list[Fault] = []
    counts[f"damaged {suffix}"] += 1
    with tempfile.TemporaryDirectory() as folder, watched(Case(text, origin="damaged"), faults):
        for name, data in files.items():
            Path(folder, f"damaged{name}").write_bytes(data)
        # Most are errors, and under `auto` each of those costs a run of the compiler.
        front_end = "auto" if random.random() < 0.2 else "builtin"
        options = {"types": random.random() < 0.2, "front_end": front_end}
        report = liquid.check(Path(folder, "damaged.ml"), cache=False, **options)
        counts[f"verdict {report.files[0].verdict}"] += 1
    return faults
