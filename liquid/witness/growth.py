"""Shapes for inputs that must be well formed, such as balanced trees.

A random tree seldom is. But the parts of a well-formed value mostly are, so a taller one is put
together from parts of those that have been admitted, at about one height. Or else an admitted
value sprouts: one of its parts gives way to a new node, with copies of that part below it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.typed.types import TypeDecl
from liquid.witness.choices import CASE, LENGTH, LONGEST_LISTED, Dice, Literals, Sampler

MAX_VARIATIONS = 8  # of one input
MAX_STOCKED = 40  # of one type and height

Table = dict[str, int]
Input = tuple[Table, dict[str, TypeDecl]]  # a run's choices, and its variants by their keys


class Stock:
    """The choices that made admitted values, less the key of each value itself."""

    def __init__(self) -> None:
        self.inputs: list[Input] = []
        self._shapes: set[int] = set()
        self._tables: dict[tuple[TypeDecl, int], dict[tuple[tuple[str, int], ...], Table]] = {}

    def is_new(self, choices: Table) -> bool:
        """Whether this is the first call of its shape that is asked about."""
        shape = [item for item in choices.items() if item[0].endswith((CASE, LENGTH, ".entry"))]
        before = len(self._shapes)
        self._shapes.add(hash(tuple(shape)))
        return len(self._shapes) > before

    def add(self, choices: Table, variants: dict[str, TypeDecl]) -> None:
        """`variants` has the key of each constructed value, before those of its parts."""
        self.inputs.append((choices, variants))
        heights: dict[str, int] = {}
        for key, decl in reversed(variants.items()):
            stem = f"{key}."
            below = [h for k, h in heights.items() if k.startswith(stem) and variants[k] is decl]
            heights[key] = 1 + max(below, default=-1)
            tables = self._tables.setdefault((decl, heights[key]), {})
            if heights[key] and len(tables) < MAX_STOCKED:
                table = _under(choices, key)
                tables[tuple([item for item in table.items() if item[0].endswith(CASE)])] = table

    def pick(self, decl: TypeDecl, height: int, dice: Dice) -> Table | None:
        tables = list(self._tables.get((decl, height), {}).values())
        return tables[dice.below(len(tables))] if tables else None


class Grower(Sampler):
    """Samples variants of at most the given height. List-like ones may be longer."""

    def __init__(self, dice: Dice, literals: Literals, height: int, stock: Stock) -> None:
        super().__init__(dice, literals, 2 * height, 0, 0)
        self._height = height
        self._stock = stock
        self._sizes = [each for each in literals.integers if 2 < each <= LONGEST_LISTED]
        self._ragged = dice.pick((0, 25, 40, 55))
        self._reused = dice.pick((0, 70, 90))
        self._loyal = dice.pick((0, 0, 80, 100))  # to one constructor, as to black nodes
        self._favourite = dice.below(12)
        self._doubled: dict[str, Table] = {}  # what the new node at a key has below it
        self._heights: dict[tuple[str, TypeDecl], int] = {}

    def length(self) -> int:
        if self._sizes and self.dice.chance(10 * self._height - 10):
            return self.dice.pick(self._sizes) + self.dice.pick((0, 0, 0, 1, -1))
        return super().length()

    def start(self, notable: Sequence[Input]) -> Table:
        """The choices for one call: none yet, or an admitted input that is to sprout.

        The `notable` ones took new branches, the deepest of them last.
        """
        dice, most = self.dice, 6 * self._height
        small = [each for each in self._stock.inputs if 0 < len(each[1]) <= most]
        if dice.chance(50):
            small = [each for each in notable if each[1]][-1 - dice.below(8) :] or small
        if not small or dice.chance(40):
            return {"s" + LENGTH: 1, "instance": 0}
        choices, variants = small[dice.below(len(small))]
        keys = list(variants)
        ends = zip(keys, [*keys[1:], ""], strict=True)
        leaves = [key for key, after in ends if not after.startswith(f"{key}.")]
        among = leaves if dice.chance(50) else [key for key in keys if key not in leaves] or keys
        key = among[dice.below(len(among))]
        self._heights[key, variants[key]] = 1
        self._doubled[key] = _under(choices, key)
        return {other: x for other, x in choices.items() if not other.startswith(f"{key}.")}

    def variations(self, choices: Table, free: Sequence[str]) -> Iterator[Table]:
        """The free integers land among, and just outside, the others. The first goes through
        the gaps between odd keys in turn."""
        fixed = [x for key, x in choices.items() if key not in free]
        dice, top = self.dice, 1 + min(max([self._height, *fixed]), 4 * LONGEST_LISTED)
        places = [*range(0, top + 1, 2), dice.below(top) | 1, -1] if free else []
        for _ in range(min(len(places), MAX_VARIATIONS)):
            low = dice.pick((-1, -1, -top))
            varied = {key: low + dice.below(top + 1 - low) for key in free}
            yield choices | varied | {free[0]: places.pop(dice.below(len(places)))}

    def graft(self, key: str, decl: TypeDecl, chain: bool) -> Table | None:
        dice, stem = self.dice, key
        while stem and (stem, decl) not in self._heights:
            stem = stem.rpartition(".")[0]
        if stem == key:
            return None
        if stem in self._doubled:
            self._heights[key, decl] = 0
            return self._doubled[stem]
        if stem:
            height = self._heights[stem, decl] - 1
            while height > 0 and not chain and dice.chance(self._ragged):
                height -= 1
        elif chain:
            height = self.length()
        else:
            height = self._height if dice.chance(60) else dice.below(self._height + 1)
        self._heights[key, decl] = height
        reused = not chain and dice.chance(self._reused if stem else 20)
        return self._stock.pick(decl, height, dice) if reused else None

    def constructor(self, key: str, decl: TypeDecl, leaves: int, count: int, depth: int) -> int:
        if leaves == count and decl.constructors and any(c.args for c in decl.constructors):
            return super().constructor(key, decl, leaves, count, depth)
        tall = leaves < count and self._heights[key, decl] > 0
        first, among = (leaves, count - leaves) if tall else (0, leaves)
        loyal = self.dice.chance(self._loyal)
        return first + (self._favourite % among if loyal else self.dice.below(among))


def _under(choices: Table, key: str) -> Table:
    return {other[len(key) :]: x for other, x in choices.items() if other.startswith(f"{key}.")}
