"""Making a failing run simpler, while it fails at the same check."""

from __future__ import annotations

from collections.abc import Iterator

from liquid.logic.horn import Check
from liquid.witness.choices import CASE, LENGTH, LONGEST_LISTED, with_copies
from liquid.witness.claims import NOT_ADMITTED
from liquid.witness.repair import Repairer
from liquid.witness.trials import Trial, Trials
from liquid.witness.values import MAX_INT, MIN_INT, Failure

SHRINKING_STEPS = 9_000
STRUCTURE_SHRINKING_STEPS = 50_000
_WIDEST = 12  # parts of one value that are tried


def shrink(
    trials: Trials, repairer: Repairer | None, best: Trial, check: Check, caught: bool
) -> Trial:
    steps = STRUCTURE_SHRINKING_STEPS if repairer else SHRINKING_STEPS
    first, limit = best.outcome.failure_at(check, caught), trials.spent + steps
    assert first
    cost, tried = _cost(best, first), set()
    improved = True
    while improved:
        improved = False
        for key in sorted(best.choices, key=lambda key: (not key.endswith(LENGTH), key.count("."))):
            candidates = _simpler(best.choices, key)
            while trials.spent < limit and (given := next(candidates, None)) is not None:
                signature = frozenset([item for item in given.items() if item[1]])
                if signature in tried:
                    continue
                tried.add(signature)
                steps = 2 * best.outcome.steps + 200
                trial = trials.run(given, steps)
                # With a part gone, cached heights and sizes are no longer right.
                reshaped = key.endswith((CASE, LENGTH))
                if repairer and reshaped and trial.outcome.detail == NOT_ADMITTED:
                    trial = repairer.admitted(given, 2 * steps) or trial
                failure = trial.outcome.failure_at(check, caught)
                if failure and _cost(trial, failure) < cost:
                    best, cost, improved = trial, _cost(trial, failure), True
                    candidates = _simpler(best.choices, key)
    return best


def _cost(trial: Trial, failure: Failure) -> tuple[int, ...]:
    sizes = [value for key, value in trial.choices.items() if key.endswith(LENGTH)]
    wraps, total = bool(failure.wraps), sum(map(_size, trial.choices.values()))
    return wraps, sum(sizes), total, len(trial.choices)


def _size(value: int) -> int:
    """Among huge numbers, those with names count as the small ones."""
    if value in (MAX_INT, MIN_INT):
        return (1 << 20) + (value < 0)
    if value > 1 << 24 and value & (value - 1) == 0:
        return (1 << 21) + value.bit_length()
    return 2 * abs(value) + (value < 0) + (1 << 22 if abs(value) > 1 << 19 else 0)


def _simpler(choices: dict[str, int], key: str) -> Iterator[dict[str, int]]:
    value = choices.get(key, 0)
    values = [0, 1, -1, int(value / 2), int(value * 7 / 8), value - 1 if value > 0 else value + 1]
    if abs(value) > 1 << 24:
        values[3:] = [MAX_INT, MIN_INT, 1 << value.bit_length() - 1, value >> 32, value // 2]
    if key.endswith(LENGTH):
        values.remove(-1)
    yield from (choices | {key: each} for each in values if _size(each) < _size(value))
    if key.endswith(CASE) and value:  # a tree may give way to a subtree
        stem = key.removesuffix("case")
        children = [f"{stem}{i}." for i in range(_WIDEST) if f"{stem}{i}.case" in choices]
        yield from (_hoisted(choices, child, stem) for child in children)
    if key.endswith(LENGTH) and value > LONGEST_LISTED:  # only its first element has choices
        yield with_copies(choices, key.removesuffix(LENGTH), LONGEST_LISTED)
    if key.endswith(LENGTH):
        yield from (_without(choices, key, index) for index in range(min(value - 1, _WIDEST)))
        if ".c." in key and key.endswith(f".s{LENGTH}"):
            # What a callback did, the caller may do itself.
            yield _hoisted(choices, key.removesuffix(LENGTH) + ".", "s.")
        # Lengths that have to agree can only shrink together.
        alike = [other for other in choices if other.endswith(LENGTH) and choices[other] == value]
        if value and len(alike) > 1:
            yield choices | dict.fromkeys(alike, value - 1)


def _hoisted(choices: dict[str, int], inner: str, outer: str) -> dict[str, int]:
    """The choices under one prefix take the place of those under another."""
    kept = {key: value for key, value in choices.items() if not key.startswith(outer)}
    return kept | {outer + k[len(inner) :]: x for k, x in choices.items() if k.startswith(inner)}


def _without(choices: dict[str, int], length: str, index: int) -> dict[str, int]:
    """Drops one element of a sequence, and moves the later ones up."""
    prefix, result = length.removesuffix(LENGTH) + ".", {}
    for key, value in choices.items():
        place, dot, rest = key.removeprefix(prefix).partition(".")
        if not key.startswith(prefix) or not place.isdigit() or int(place) < index:
            result[key] = value
        elif int(place) > index:
            result[f"{prefix}{int(place) - 1}{dot}{rest}"] = value
    return result | {length: choices[length] - 1}
