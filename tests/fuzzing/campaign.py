"""A range of numbered cases. Each depends only on the seed and its number."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from tests.fuzzing.faults import Case, Fault
from tests.fuzzing.generator import generate
from tests.fuzzing.judge import judge
from tests.fuzzing.mutator import mutate
from tests.fuzzing.parsers import fuzz_parsers
from tests.fuzzing.plants import planted
from tests.fuzzing.projects import generator as project_generator
from tests.fuzzing.projects import judge as project_judge
from tests.fuzzing.structures import damaged

BATCH = 25
_MODES = ("default",) * 8 + ("ideal", "strict")

Findings = tuple[Counter[str], list[tuple[int, Fault]]]  # each fault with the number of its case


@dataclass(frozen=True)
class Mix:
    """The shares of mutated benchmarks and of damaged specimens. The grammar makes the rest."""

    mutants: float = 0.02
    structures: float = 0.2
    specimens: str = ""  # a pattern for their names


USUAL = Mix()


def case(seed: int, number: int, mix: Mix = USUAL) -> Case:
    random = Random(f"{seed} {number}")
    mode, share = random.choice(_MODES), random.random()
    if 1 - share <= mix.structures:
        return Case(damaged(random, mix.specimens), mode, "structures", random.random() < 0.7)
    if share < mix.mutants:
        return Case(mutate(random), mode, "mutated")
    return Case(generate(random), mode, deep=random.random() < 0.25)


def programs(seed: int, numbers: range, mix: Mix = USUAL, plant: str | None = None) -> Findings:
    counts: Counter[str] = Counter()
    cases = [case(seed, number, mix) for number in numbers]
    with planted(plant):
        faults = judge(cases, counts)
    found = [(numbers[cases.index(fault.case)], fault) for fault in faults]
    return counts, sorted(found, key=lambda each: each[0])


def projects(
    seed: int, numbers: range, themes: Sequence[str] = (), plant: str | None = None
) -> Findings:
    counts: Counter[str] = Counter()
    cases = [project_generator.generate(seed, number, themes) for number in numbers]
    with planted(plant):
        faults = project_judge.judge(cases, counts)
    return counts, [
        (n, f) for n, case in zip(numbers, cases, strict=True) for f in faults if f.case is case
    ]


def damaged_inputs(seed: int, numbers: range) -> Findings:
    counts: Counter[str] = Counter()
    return counts, [(n, f) for n in numbers for f in fuzz_parsers(Random(f"{seed} {n}"), counts)]
