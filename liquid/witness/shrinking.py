"""Making a failing run simpler, while it fails at the same check."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator

from liquid.witness.caller import FUNCTOR, MAKER, STEPS
from liquid.witness.choices import (
    CASE,
    KEEPING_ITS_PLACE,
    LENGTH,
    LONGEST_LISTED,
    SKIPPED,
    WHOLLY,
    with_copies,
    without,
)
from liquid.witness.claims import NOT_ADMITTED
from liquid.witness.repair import Repairer
from liquid.witness.trials import Trial, Trials
from liquid.witness.values import MAX_INT, MIN_INT, Failure

_WIDEST = 12  # parts of one value that are tried
_IDLE = ""  # stands for a key, where all the calls that seem idle are left out at once
# The start of the keys of one argument of a call, or of one value in a functor's argument.
_PART = re.compile(r"s\.\d+\.a\d+\.|f\d+\.([A-Z][^.]*\.)*[^.]+\.")


def shrink(
    trials: Trials,
    repairer: Repairer | None,
    best: Trial,
    failure_of: Callable[[Trial], Failure | None],
    steps: int,
) -> Trial:
    """Leaves out whole calls and arguments first, and then simplifies one choice at a time."""
    first, limit = failure_of(best), trials.spent + steps
    assert first
    cost, tried = _cost(best, first), set()
    improved = True
    while improved:
        improved = False
        for key in _IDLE, *_places(best):
            candidates = _without_idle_calls(best) if key is _IDLE else _simpler(best.choices, key)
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
                failure = failure_of(trial)
                if failure and _cost(trial, failure) < cost:
                    best, cost, improved = trial, _cost(trial, failure), True
                    candidates = _simpler(best.choices, key)
    return best


def _places(trial: Trial) -> list[str]:
    """The keys to simplify, and the prefixes that several share, those that may gain most first."""
    keys = [key for key, value in trial.choices.items() if value and not key.endswith(SKIPPED)]
    keys.sort(key=lambda key: (not key.endswith(LENGTH), key.count(".")))
    calls = list(dict(trial.caller.calls)) if trial.caller else []
    stems = Counter([each[0] for key in keys if (each := _PART.match(key))])
    return [
        *[key for key in keys if key == STEPS or key.endswith(".more")],
        *[key + SKIPPED for key in calls[::-1] if len(calls) > 1],
        *[source + SKIPPED for source in trial.inputs],
        *[stem for stem, count in stems.items() if count > 1],
        *keys,
    ]


def _without_idle_calls(trial: Trial) -> Iterator[dict[str, int]]:
    if idle := trial.caller and trial.caller.idle_calls():
        yield trial.choices | {key + SKIPPED: KEEPING_ITS_PLACE for key in idle}


def _cost(trial: Trial, failure: Failure) -> tuple[int, ...]:
    choices = {key: value for key, value in trial.choices.items() if not key.endswith(SKIPPED)}
    sizes = [value for key, value in choices.items() if key.endswith(LENGTH)]
    calls, total = len(trial.caller.calls) if trial.caller else 0, sum(map(_size, choices.values()))
    return bool(failure.wraps), len(trial.inputs), calls, sum(sizes), total, len(choices)


def _size(value: int) -> int:
    """Among huge numbers, those with names count as the small ones."""
    if value in (MAX_INT, MIN_INT):
        return (1 << 20) + (value < 0)
    if value > 1 << 24 and value & (value - 1) == 0:
        return (1 << 21) + value.bit_length()
    return 2 * abs(value) + (value < 0) + (1 << 22 if abs(value) > 1 << 19 else 0)


def _simpler(choices: dict[str, int], key: str) -> Iterator[dict[str, int]]:
    value = choices.get(key, 0)
    if key.endswith("."):
        yield without(choices, key)
    elif key.endswith(SKIPPED) and not value:
        yield from (choices | {key: how} for how in (KEEPING_ITS_PLACE, WHOLLY))
    if key.endswith((".", SKIPPED)):
        return
    if key == FUNCTOR or key.endswith((".entry", MAKER)) and value > _WIDEST:
        return  # of so many, the few that would be tried are unlikely to do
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
        yield from (_dropped(choices, key, index) for index in range(min(value - 1, _WIDEST)))
        if ".c." in key and key.endswith(f".s{LENGTH}"):
            # What a callback did, the caller may do itself.
            yield _hoisted(choices, key.removesuffix(LENGTH) + ".", "s.")
        # Lengths that have to agree can only shrink together.
        alike = [other for other in choices if other.endswith(LENGTH) and choices[other] == value]
        if value and len(alike) > 1:
            yield choices | dict.fromkeys(alike, value - 1)


def _hoisted(choices: dict[str, int], inner: str, outer: str) -> dict[str, int]:
    """The choices under one prefix take the place of those under another."""
    kept = without(choices, outer)
    return kept | {outer + k[len(inner) :]: x for k, x in choices.items() if k.startswith(inner)}


def _dropped(choices: dict[str, int], length: str, index: int) -> dict[str, int]:
    """Drops one element of a sequence, and moves the later ones up."""
    prefix, result = length.removesuffix(LENGTH) + ".", {}
    for key, value in choices.items():
        place, dot, rest = key.removeprefix(prefix).partition(".")
        if not key.startswith(prefix) or not place.isdigit() or int(place) < index:
            result[key] = value
        elif int(place) > index:
            result[f"{prefix}{int(place) - 1}{dot}{rest}"] = value
    return result | {length: choices[length] - 1}
