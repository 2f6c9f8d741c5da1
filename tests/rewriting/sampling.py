"""Seeded samples of rewritten test programs, and the checker's verdicts on them."""

from __future__ import annotations

import argparse
import random
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice, zip_longest
from pathlib import Path

import liquid
from liquid.base.record import Record
from liquid.base.source import readable
from liquid.report import FileReport
from tests.rewriting import loops, records, subexpressions
from tests.rewriting.program import FRESH, Program

ROOT = Path(__file__).parent.parent.parent

# Each yields the program's text once for each place where it applies.
KINDS: dict[str, Callable[[Program], Iterator[str]]] = {
    "for-to-while": loops.for_to_while,
    "for-to-recursion": loops.for_to_recursion,
    "while-to-recursion": loops.while_to_recursion,
    "record-to-refs": records.record_to_refs,
    "refs-to-record": records.refs_to_record,
    "name": subexpressions.name,
    "extract-closure": subexpressions.extract_closure,
    "extract-with-parameters": subexpressions.extract_with_parameters,
    "extract-to-top-level": subexpressions.extract_to_top_level,
}
SURVIVAL = 0.95  # the share of proofs that must survive
QUICK_BENCHMARKS = "bcopy bsearch dotprod isort matmult queens towers".split()
_STATE = re.compile(r"\b(for|while|ref|mutable)\b|<-")
_STATE_WEIGHT = 8  # how much likelier a program with a loop or a write is to be drawn
_REDEFINES = re.compile(r"\b(let|and|external) (rec )?(ref|incr|decr|\( *([-+!=]|[<>]=?|:=) *\))\s")


class Rewritten(Record):
    kind: str
    original: Program
    text: str

    def __str__(self) -> str:
        return f"{self.kind} in {self.original.path.relative_to(ROOT)}"

    def check(self) -> FileReport:
        """Checks it in place of the original, so with the same side files and flags."""
        parser = argparse.ArgumentParser()
        parser.add_argument("--entry", dest="entries", action="append", default=[])
        for flag in "ideal", "strict", "library":
            parser.add_argument(f"--{flag}", action="store_true")
        for flag in "discover", "default-qualifiers", "side-qualifiers":
            parser.add_argument(f"--no-{flag}", dest=flag.replace("-", "_"), action="store_false")
        options = vars(parser.parse_args(shlex.split(self.original.directive("flags"))))
        report = liquid.check(self.original.path, text=readable(self.text), cache=False, **options)
        return report.files[0]


@cache
def _programs() -> list[Program]:
    """Those that type, and in which the operators that a rewrite adds are the library's."""
    paths = sorted((ROOT / "tests" / "programs").rglob("*.ml"))
    paths = [path for path in paths if path.parent.name not in ("benchmarks", "compiled")]
    for name in QUICK_BENCHMARKS:
        paths += ROOT / f"benchmarks/{name}.ml", ROOT / f"tests/programs/benchmarks/{name}_bug.ml"
    return [
        program
        for program in map(Program, paths)
        if not re.search(r"\(\* (error|unsupported):", program.text)
        and not _REDEFINES.search(program.text)
    ]


def safe_programs() -> list[Program]:
    return [each for each in _programs() if not re.search(r"\(\* (refuted|unproved):", each.text)]


def failing_twins() -> list[Program]:
    """The twins that are known to fail, and not just to have no proof."""
    twins = [each for each in _programs() if each.path.stem.endswith("_bug")]
    return [each for each in twins if "(* refuted:" in each.text or each.directive("fails")]


def sample(
    programs: Sequence[Program], seed: int, kinds: Sequence[str] = tuple(KINDS)
) -> Iterator[Rewritten]:
    """Distinct rewritten programs. The kinds take turns, each until it has no place left."""
    for group in zip_longest(*[_of_kind(programs, seed, kind) for kind in kinds]):
        yield from filter(None, group)


def _of_kind(programs: Sequence[Program], seed: int, kind: str) -> Iterator[Rewritten]:
    """One place in each program, in a weighted random order, then another in each, and so on."""

    def generator(program: Program) -> random.Random:
        # A seed for each program, so that adding one to the tests hardly changes the sample.
        return random.Random(f"{seed} {kind} {program.path.relative_to(ROOT)}")

    def rank(program: Program) -> float:
        return generator(program).expovariate(_STATE_WEIGHT if _STATE.search(program.text) else 1)

    def places(program: Program) -> Iterator[Rewritten]:
        texts = list(KINDS[kind](program))
        generator(program).shuffle(texts)
        yield from (Rewritten(kind, program, text) for text in dict.fromkeys(texts))

    pending = [places(program) for program in sorted(programs, key=rank)]
    for each in pending:
        if rewritten := next(each, None):
            yield rewritten
            pending.append(each)


def checked(rewrites: Iterator[Rewritten], count: int) -> Iterator[tuple[Rewritten, FileReport]]:
    """Leaves out a rewrite that adds an entry, as one does by extracting code that never runs."""
    pairs = ((each, each.check()) for each in rewrites)
    kept = (pair for pair in pairs if not any(name.startswith(FRESH) for name in pair[1].entries))
    return islice(kept, count)


def is_well_typed(report: FileReport) -> bool:
    """A timeout is listed as unsupported, but has no place."""
    return not report.errors and not any(each.location.length for each in report.unsupported)
