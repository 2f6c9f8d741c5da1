"""The search of a whole program: small inputs, then the solver's, then larger and stranger ones."""

from __future__ import annotations

from collections.abc import Mapping

from liquid.witness.choices import LENGTH, LONGEST_LISTED, Dice, Sampler, Symbols
from liquid.witness.concolic import Explorer
from liquid.witness.growth import Grower, Stock
from liquid.witness.judge import FIRST_RUN_STEPS, RUN_STEPS, Judge
from liquid.witness.repair import Repairer
from liquid.witness.trials import Trial

SHRINKING_STEPS, STRUCTURE_SHRINKING_STEPS = 9_000, 50_000
STEPS_AFTER_A_FINDING = 5_000  # the other unproved checks often have the same cause
# Each round samples inputs up to a scale for so many steps, and then solves for so many.
ROUNDS = ((1, 800, 0), (3, 5_000, 6_000), (4, 25_000, 15_000), (6, 20_000, 10_000), (9, 15_000, 0))
# Where annotations ask for well-formed data, each round also grows some to a height.
GROWTH = ((1, 3_000), (2, 16_000), (3, 70_000), (4, 120_000), (5, 120_000))
GROWN_RUN_STEPS = 12_000
WRAP_SAMPLING_STEPS = 1_800
WRAP_SOLVING_STEPS = 6_000
STRETCHES = (LONGEST_LISTED, 100)  # the second is enough for Fibonacci's numbers to overflow
STRETCHING_STEPS = 2_500
WRAP_VARYING_STEPS = 6_000  # spent only if a stretched run wraps around
_MAX_REPEATED = 60  # runs in a row that are not new, after which sampling stops


class Rounds:
    def __init__(self, judge: Judge) -> None:
        self._judge, self._trials = judge, judge.trials
        self._ideal = judge.trials.interpreter.machine.ideal
        self._unproved, self._assumed, self._open = judge.unproved, judge.assumed, judge.open
        self._repairer = judge.repairer
        self._dice = Dice()
        self._covered: set[int] = set()
        self._corpus: list[Trial] = []  # the runs that took a new branch
        self._seen: set[int] = set()
        self._stock = Stock()
        self._top_level_steps = 0
        self._insisting = False  # open assumed checks get their full budget, even after a finding

    def run(self, thorough: bool) -> None:
        trials = self._trials
        self._judge.shrinking_steps = (
            STRUCTURE_SHRINKING_STEPS if self._repairer else SHRINKING_STEPS
        )
        trials.interpreter.top.compile()
        trials.literals = trials.literals_of(trials.interpreter.definitions)
        steps = FIRST_RUN_STEPS if self._unproved else 4 * RUN_STEPS
        first = self._try({}, steps)
        if not first.choices:  # nothing that the search can choose makes a difference
            return
        if first.caller:
            self._top_level_steps = steps - first.caller.steps_left
        for index in range(1, trials.callable):
            self._try({"s.0.entry": index}, self._top_level_steps + RUN_STEPS)
        explorer = Explorer(wrapping=False)
        for number, (scale, sampling, solving) in enumerate(ROUNDS if thorough else ROUNDS[:2]):
            if self._unproved & self._open:
                self._sample(scale, sampling, 0 if self._ideal or number < 2 else 10, 6 * number)
            if self._unproved & self._open and solving:
                self._solve(explorer, solving, max_tries=4 * number)
            if self._unproved & self._open and self._repairer and trials.callable:
                self._grow(self._repairer, *GROWTH[number])
            if number == 1 and self._open and not self._ideal:
                self._model_overflow()

    def _model_overflow(self) -> None:
        """Searches for failures that the ideal model lacks: with huge integers or long inputs on
        the paths found so far, and with floats and refs at type variables."""
        self._insisting = True
        for wild, long in (0, 0), (50, 0), (0, 100):
            self._sample(3, WRAP_SAMPLING_STEPS, wild, long)
        self._stretch()
        for instance in range(1, len(self._trials.powers.instances)):
            self._sample(2, 2 * WRAP_SAMPLING_STEPS, 0, 0, instance)
        self._solve(Explorer(wrapping=True), WRAP_SOLVING_STEPS, max_tries=3)
        self._insisting = False

    def _stretch(self) -> None:
        """Enlarges each length and integer of an ordinary run, and varies the runs that then wrap
        around. A loop that scales a number overflows in a few dozen iterations."""
        trials, dice = self._trials, Dice()  # the rounds that follow draw as they would without it
        allowance, limit = self._top_level_steps + RUN_STEPS, trials.spent + STRETCHING_STEPS
        wrapping: list[Trial] = []
        places = [(seed, key) for seed in self._corpus[::-1] for key in dict.fromkeys(seed.sizes)]
        for seed, key in sorted(places, key=lambda place: not place[1].endswith(LENGTH)):
            for size in STRETCHES if self._goes_on(limit) and not seed.wrapped else ():
                sampler = Sampler(dice, trials.literals, 3, 0, 0)
                trial = self._try(seed.choices | {key: size}, allowance, sampler)
                if trial.wrapped:
                    wrapping.append(trial)
                    break
        limit = trials.spent + WRAP_VARYING_STEPS
        while wrapping and self._goes_on(limit):
            parent = wrapping[dice.below(len(wrapping))]
            sampler = Sampler(dice, trials.literals, 9, 0, 0)
            kept = {
                key: value + dice.below(3) * (key in parent.sizes)
                for key, value in parent.choices.items()
                if key.endswith(LENGTH) or dice.chance(80)
            }
            trial = self._try(kept, allowance, sampler)
            wrapping += [trial] * trial.wrapped

    def _goes_on(self, limit: int) -> bool:
        if self._insisting and self._assumed & self._open:
            return self._trials.spent < limit
        if (finding := self._judge.last_finding) is not None:
            limit = min(limit, finding + STEPS_AFTER_A_FINDING)
        return bool(self._open) and self._trials.spent < limit

    def _sample(self, scale: int, steps: int, wild: int, long: int, instance: int = 0) -> None:
        """Tries random runs. Half are new, and half mutate one that took a new branch."""
        dice, limit, repeated = self._dice, self._trials.spent + steps, 0
        allowance = self._top_level_steps + min(RUN_STEPS, 300 + steps // 8)
        while self._goes_on(limit) and repeated < _MAX_REPEATED:
            size = scale - dice.below(2) * (scale // 3)
            sampler = Sampler(dice, self._trials.literals, size, wild, long)
            given: dict[str, int] = {}
            if self._corpus and dice.chance(50):
                parent = self._corpus[-1 - dice.below(1 + dice.below(len(self._corpus)))]
                given = sampler.mutated(parent.choices)
            if instance:
                given["instance"] = instance
                sampler.unordered = dice.pick((0, 70))
            signature = hash(tuple(self._try(given, allowance, sampler).choices.values()))
            repeated = repeated + 1 if signature in self._seen else 0
            self._seen.add(signature)

    def _grow(self, repairer: Repairer, height: int, steps: int) -> None:
        """Tries single calls with well-formed arguments, and then Z3's variations of them."""
        trials, dice = self._trials, self._dice
        limit, allowance = trials.spent + steps, self._top_level_steps + GROWN_RUN_STEPS
        while self._goes_on(limit - steps // 4):
            grower = Grower(dice, trials.literals, height, self._stock)
            notable = [(each.choices, each.caller.variants) for each in self._corpus if each.caller]
            choices = self._try(grower.start(notable), allowance, grower).choices
            if not self._stock.is_new(choices) and dice.chance(90):
                continue
            trial = repairer.admitted(choices, allowance, grower)
            if trial is None or trial.caller is None:
                continue
            repairer.explorer.learn(self._learn(self._judge.judge(trial)))
            self._stock.add(trial.choices, trial.caller.variants)
            for given in grower.variations(trial.choices, repairer.free(trial)):
                self._try(given, allowance, grower)
        self._follow(repairer.explorer, limit, 8 * height, allowance)

    def _solve(self, explorer: Explorer, steps: int, max_tries: int) -> None:
        trials, allowance = self._trials, self._top_level_steps + RUN_STEPS
        limit, seeding = trials.spent + steps, trials.spent + steps // 3
        for seed in self._corpus[::-1]:
            if self._goes_on(seeding):
                explorer.learn(self._try(seed.choices, allowance, None, explorer.symbols))
        self._follow(explorer, limit, max_tries, allowance)

    def _follow(self, explorer: Explorer, limit: int, max_tries: int, steps: int) -> None:
        suggested = self._judge.follow(explorer, max_tries, steps)
        while self._goes_on(limit) and (trial := next(suggested, False)) is not False:
            if isinstance(trial, Trial):
                self._learn(trial)

    def _try(
        self,
        given: Mapping[str, int],
        steps: int,
        sampler: Sampler | None = None,
        symbols: Symbols | None = None,
    ) -> Trial:
        return self._learn(self._judge.run(given, steps, sampler, symbols))

    def _learn(self, trial: Trial) -> Trial:
        if not trial.outcome.failure and (not trial.covered <= self._covered or not self._corpus):
            self._covered |= trial.covered
            self._corpus.append(trial)
        return trial
