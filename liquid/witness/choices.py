"""All that a run leaves to its caller or to chance, as integers under keys.

A key is a path such as "s.0.a1.2": the first step, its second argument, that one's third element.
So a change to one choice leaves the meaning of the others alone, and the same table serves random
testing, the solver and shrinking. Zero is always the simplest choice.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from liquid.logic.terms import Var, Variables, weighted_sum
from liquid.typed.types import TypeDecl
from liquid.witness.values import MAX_INT, MIN_INT, Symbolic, Text, Value, symbolic, text

Item = TypeVar("Item")
Table = dict[str, int]

LONGEST_INPUT = 5_000  # array, list or string
LONGEST_LISTED = 24  # the elements of a longer one are all the same
LENGTH = ".n"  # ends the key of a sequence's length; its elements are under ".0", ".1", ...
CASE = ".case"  # likewise, of a constructor and its arguments
SKIPPED = ".skipped"  # ends the key that leaves out a call, or a source of input
WHOLLY, KEEPING_ITS_PLACE = 1, 2  # among the values that later calls choose from by number
GUIDED = "guided"  # whether to follow recipes, for the values that have no choices yet
SIZE = "size"  # of the integers and lengths that are neither given nor sampled
CLEARED = "cleared"  # whether fresh memory holds zeros
_A = ord("a")
_BOUNDARIES = (MAX_INT, MIN_INT, MAX_INT, MAX_INT - 1, MIN_INT + 1, 1 << 61, 1 << 60, 1 << 31)
_LARGE = (255, 256, 1 << 16, 1 << 30, 1 << 32, -(1 << 61), 100, 64, 1000)


class Literals:
    """The program's constants, each with the name of its type, which inputs are likely to need."""

    def __init__(self, found: Iterable[tuple[str, Value]] = ()) -> None:
        kinds: dict[str, list[Value]] = {"int": [], "char": [], "string": [], "float": []}
        for kind, value in found:
            kinds.get(kind, []).append(value)
        self.integers: list[int] = kinds["int"]
        strings = [each for each in kinds["string"] if len(each) <= LONGEST_LISTED]
        self.words = [*strings, *map(chr, kinds["char"])]
        self.floats = [0.0, 1.0, 2.0, -1.0, 0.5, *kinds["float"], math.nan, math.inf, -math.inf]
        spelt = [ord(letter) for each in strings for letter in each]
        self.letters = [*b"aaab0 A\xff", *kinds["char"] * 3, *dict.fromkeys(spelt[:24])]


class Symbols:
    """A variable for each choice, the same in every run. Terms model wrap-around if `wrapping`."""

    def __init__(self, wrapping: bool) -> None:
        self.variables = Variables()
        self.keys: dict[Var, str] = {}
        self.wrapping = wrapping
        self._known: dict[tuple[str, int, int], Var] = {}

    def variable(self, key: str, low: int, high: int) -> Var:
        variable = self._known.get((key, low, high))
        if variable is None:
            variable = self._known[key, low, high] = self.variables.fresh(False, low, high)
            self.keys[variable] = key
        return variable


class Dice:
    """A random number generator that gives the same numbers under any version of Python."""

    def __init__(self, seed: int = 1) -> None:
        self._state = seed

    def below(self, bound: int) -> int:
        self._state = (self._state * 6364136223846793005 + 1442695040888963407) % (1 << 64)
        return (self._state >> 33) % bound

    def chance(self, percent: int) -> bool:
        return self.below(100) < percent

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]


class Sampler:
    """Draws the random choices of one run. Each run has its own biases, so that some have inputs
    that are all in range, all of one length, or all of few letters."""

    def __init__(self, dice: Dice, literals: Literals, scale: int, wild: int, long: int) -> None:
        integers, letters = literals.integers, literals.letters
        self.dice = dice
        self.scale = scale
        self.unordered = 0  # how many floats in a hundred are `nan`, besides the usual few
        self.focus = 0  # how many calls in a hundred are given a value that the caller holds
        self._integers = integers
        self._wild = wild  # how many integers in a hundred are huge
        self._long = dice.pick((40, 80)) if dice.chance(long) else 0  # likewise, of lengths
        self._negative = dice.pick((0, 0, 10, 30))
        self._literal = dice.pick((0, 15, 50)) if integers else 0
        self._repeat = dice.pick((10, 50, 100))
        self._alphabet = [dice.pick(letters) for _ in range(dice.pick((1, 2, 3, 8)))]
        self._daring = dice.pick((1, 1, 1, 3))
        self._lengths: list[int] = []

    def integer(self) -> int:
        dice = self.dice
        if self._wild and dice.chance(self._wild):
            return dice.pick(_BOUNDARIES if dice.chance(75) else _LARGE)
        if self._literal and dice.chance(self._literal):
            return dice.pick(self._integers) + dice.pick((0, 0, 1, -1))
        if self._negative and dice.chance(self._negative):
            return -1 - dice.below(self.scale)
        return dice.below(self.scale + 1)

    def length(self) -> int:
        dice = self.dice
        if self._long and dice.chance(self._long):
            self._long //= 4  # long sequences of long sequences cost too much
            return self.count()
        if self._lengths and dice.chance(self._repeat):
            return dice.pick(self._lengths)
        self._lengths.append(max(dice.below(self.scale + 1), dice.below(self.scale + 1)))
        return self._lengths[-1]

    def graft(self, key: str, decl: TypeDecl, chain: bool) -> dict[str, int] | None:
        """All the choices of a variant's value, less its key. A `chain` does not branch."""
        return None

    def constructor(self, key: str, decl: TypeDecl, leaves: int, count: int, depth: int) -> int:
        """One of `count`, of which the first `leaves` are the simplest."""
        deep = depth > min(self.scale, 3) and self.dice.chance(60)
        return self.dice.below(leaves if deep else count)

    def dares(self, percent: int) -> int:
        return int(self.dice.chance(min(percent * self._daring, max(percent, 75))))

    def count(self) -> int:
        """Draws a larger count, often one more than some constant of the program."""
        near = [each + 1 for each in self._integers if 2 < each <= 1024]
        return self.dice.pick(near) if near and self.dice.chance(50) else 3 + self.dice.below(30)

    def mutated(self, choices: Mapping[str, int]) -> dict[str, int]:
        """Forgets a few choices, or else makes some sequence many copies of its first element."""
        dice, keys = self.dice, list(choices)
        filled = [key for key in keys if key.endswith(LENGTH) and choices[key]]
        if filled and (self._long or (self.scale > 3 and dice.chance(15))):
            stem, count = filled[dice.below(len(filled))].removesuffix(LENGTH), self.count()
            return with_copies(choices, stem, count)
        forgotten = [keys[dice.below(len(keys))] for _ in range(1 + dice.below(4)) if keys]
        return {key: value for key, value in choices.items() if key not in forgotten}

    def letter(self) -> int:
        return self.dice.below(256) if self.dice.chance(4) else self.dice.pick(self._alphabet)


def with_copies(choices: Mapping[str, int], stem: str, count: int) -> dict[str, int]:
    """The sequence under `stem` becomes so many copies of its first element."""
    first = [key[len(stem) + 2 :] for key in choices if f"{key}.".startswith(f"{stem}.0.")]
    copies = {
        f"{stem}.{index}{rest}": choices[f"{stem}.0{rest}"]
        for index in range(min(count, LONGEST_LISTED))
        for rest in first
    }
    return {**choices, **copies, stem + LENGTH: count}


def with_suffix(choices: Table, key: str, word: str) -> Table:
    """The string under `key` goes on with the word."""
    start = choices[key + LENGTH]
    letters = {f"{key}.{index}": ord(letter) - _A for index, letter in enumerate(word, start)}
    return choices | letters | {key + LENGTH: min(start + len(word), LONGEST_LISTED)}


def drawn_out(choices: Table, key: str) -> Table:
    """The string under `key` goes on with copies of its last letter."""
    last = choices.get(f"{key}.{choices[key + LENGTH] - 1}", 0)
    return with_suffix(choices, key, chr(last + _A) * LONGEST_LISTED)


def with_step(choices: Table, number: int) -> Table:
    """Makes room for a statement before the caller's last, which has that number."""
    old, new = f"s.{number}.", f"s.{number + 1}."
    moved = {new + key[len(old) :]: x for key, x in choices.items() if key.startswith(old)}
    return without(choices, old) | moved


def without(choices: Table, stem: str) -> Table:
    return {key: value for key, value in choices.items() if not key.startswith(stem)}


class Choices:
    """The choices of one run. Each is as `given`, or else from the sampler, or else zero."""

    def __init__(
        self,
        given: Mapping[str, int],
        sampler: Sampler | None = None,
        symbols: Symbols | None = None,
        literals: Literals | None = None,
    ) -> None:
        self._literals = literals or Literals()
        self._given = given
        self._sampler = sampler
        self.symbols = symbols
        self.made: dict[str, int] = {}
        self.sizes: list[str] = []  # the keys of the lengths and integers, which may bound a loop
        self.texts: list[str] = []  # those of the strings that are chosen letter by letter
        self.forks: Table = {}  # those of constructors and of makers, with how many there are

    def repeats(self, earlier: Mapping[str, int]) -> bool:
        """Whether it is bound to make the same choices."""
        default = None if self._sampler else 0
        return all(self._given.get(key, default) == value for key, value in earlier.items())

    def choose(self, key: str, low: int, high: int, sample: Callable[[Sampler], int]) -> int:
        value = self.made.get(key)
        if value is None:
            value = self._given.get(key)
        if value is None:
            value = sample(self._sampler) if self._sampler else 0
        if not low <= value <= high:
            value = low + (value - low) % (high - low + 1)
        self.made[key] = value
        return value

    def skipped(self, key: str) -> int:
        """Only a shrinker leaves out a call, so nothing is recorded unless it does."""
        if how := self._given.get(key + SKIPPED, 0):
            self.made[key + SKIPPED] = how
        return how

    def graft(self, key: str, decl: TypeDecl, chain: bool) -> None:
        sampler = None if key + CASE in self._given else self._sampler
        if sampler and (table := sampler.graft(key, decl, chain)):
            self._adopt(key, table)

    def follow(self, key: str, recipe: Table) -> None:
        if GUIDED in self._given and self._given.keys().isdisjoint([key + r for r in recipe]):
            self._adopt(key, recipe)

    def under(self, key: str) -> Table:
        """The choices that a value has taken, less its key."""
        stem = f"{key}."
        return {each[len(key) :]: x for each, x in self.made.items() if each.startswith(stem)}

    def _adopt(self, key: str, table: Table) -> None:
        self._given = {**{key + rest: x for rest, x in table.items()}, **self._given}

    def number(self, key: str, low: int, high: int, sample: Callable[[Sampler], int]) -> int:
        """A choice that the solver may make too."""
        value = self.choose(key, low, high, sample)
        return symbolic(value, self.symbols.variable(key, low, high)) if self.symbols else value

    def integer(self, key: str) -> int:
        self._note_size(key)
        return self.number(key, MIN_INT, MAX_INT, Sampler.integer)

    def _note_size(self, key: str) -> None:
        self.sizes.append(key)
        if SIZE in self._given and key not in self._given:
            self.made.setdefault(key, self._given[SIZE])

    def word(self, key: str, bits: int) -> int:
        """Chooses a boxed integer, often an extreme one, since these wrap even with `--ideal`."""
        low, high = -(1 << bits - 1), (1 << bits - 1) - 1
        return self.number(
            key, low, high, lambda s: s.dice.pick((low, high)) if s.dice.chance(15) else s.integer()
        )

    def length(self, key: str, longest: int = LONGEST_INPUT) -> int:
        self._note_size(key + LENGTH)
        return self.number(key + LENGTH, 0, longest, Sampler.length)

    def index(self, key: str, count: int) -> int:
        return self.choose(key, 0, count - 1, lambda sampler: sampler.dice.below(count))

    def rarely(self, key: str, percent: int) -> bool:
        return bool(self.choose(key, 0, 1, lambda sampler: sampler.dares(percent)))

    def letter(self, key: str) -> int:
        """Chooses a character. The simplest is 'a', which reads better than the character 0."""
        offset = self.number(key, -_A, 255 - _A, lambda sampler: sampler.letter() - _A)
        if type(offset) is not Symbolic:
            return offset + _A
        return symbolic(offset + _A, weighted_sum([(offset.term, 1)], _A))

    def real(self, key: str) -> float:
        floats = self._literals.floats

        def sample(sampler: Sampler) -> int:
            if sampler.unordered and sampler.dice.chance(sampler.unordered):
                return floats.index(math.nan)
            return sampler.dice.below(len(floats) if sampler.dice.chance(50) else 3)

        return float(floats[self.choose(key, 0, len(floats) - 1, sample)])

    def text(self, key: str) -> Text:
        """Letters, or else a few of the program's own words."""
        words = self._literals.words
        if words and self.rarely(f"{key}.known", 25):
            count = self.choose(
                f"{key}.w{LENGTH}", 0, 6, lambda s: s.dice.pick((1, 1, 1, 2, 3, 3, 5))
            )
            return text(
                "".join([words[self.index(f"{key}.w.{i}", len(words))] for i in range(count)])
            )
        length = self.length(key)
        self.texts.append(key)
        if length > LONGEST_LISTED:
            result = Text([self.letter(f"{key}.0")] * length)
        else:
            result = Text([self.letter(f"{key}.{index}") for index in range(length)])
        result.size = length
        return result
