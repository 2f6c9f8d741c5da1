"""The benchmarks, each with a slip of the kind that programmers make."""

from __future__ import annotations

import re
from pathlib import Path
from random import Random

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
_SWAPS = {
    " < ": [" <= ", " > "],
    " <= ": [" < ", " >= "],
    " > ": [" >= ", " < "],
    " >= ": [" > ", " <= "],
    " <> ": [" = "],
    " + ": [" - "],
    " - ": [" + "],
    " - 1": ["", " - 2"],
    " + 1": ["", " + 2"],
    " && ": [" || "],
    " || ": [" && "],
    " to ": [" to 1 + ", " downto "],
    " 0": [" 1", " (-1)"],
    ".(": [".(1 + ", ".(-1 + "],
}
_SWAPPED = re.compile("|".join(map(re.escape, sorted(_SWAPS, key=len, reverse=True))))
_INDEX = re.compile(r"(?<=\.\()[a-z]\w*|\b(?:[ijknm]|lo|hi|mid)\b")


def mutate(random: Random, longest: int | None = None) -> str:
    """Short benchmarks are picked more often. A swapped variable may leave it ill typed."""
    texts = [path.read_text() for path in sorted(BENCHMARKS.glob("*.ml"))]
    texts = [re.sub(r"(?s)\(\*[^@].*?\*\)", "", text) for text in texts]
    # Random inputs would not meet a `val`. The specimens have OCaml's side of theirs.
    texts = [text for text in texts if "(*@ val" not in text]
    texts = [text for text in texts if longest is None or len(text) <= longest]
    (text,) = random.choices(texts, [1 / max(len(each), 1000) ** 2 for each in texts])
    names = list(_INDEX.finditer(text))
    if names and random.random() < 0.25:
        place = random.choice(names)
        near = {each[0] for each in names if abs(each.start() - place.start()) < 200}
        new = random.choice(sorted(near - {place[0]}) or ["0"])
    else:
        place = random.choice(list(_SWAPPED.finditer(text)))
        new = random.choice(_SWAPS[place[0]])
    return text[: place.start()] + new + text[place.end() :]
