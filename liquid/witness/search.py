"""The search for runs that fail: small inputs, then the solver's, then larger and stranger ones.

Budgets are in the interpreter's steps. A step is a call or a loop iteration, and takes about 3 µs.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence

from liquid.base.record import replaced
from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.witness.choices import LENGTH, LONGEST_LISTED, Dice, Sampler, Symbols
from liquid.witness.concolic import Explorer
from liquid.witness.explanation import explain, obstacle
from liquid.witness.growth import Grower, Stock
from liquid.witness.interpreter import Outcome, deep_stack
from liquid.witness.linking import File, executables
from liquid.witness.repair import Repairer
from liquid.witness.shrinking import shrink
from liquid.witness.trials import Entry, Trial, Trials
from liquid.witness.values import Abandon, Failure
from liquid.witness.witness import Findings, Witness

FIRST_RUN_STEPS = 120_000  # for the top level, which has to finish before any call
RUN_STEPS = 2_500  # for the rest of a run
STEPS_AFTER_A_FINDING = 5_000  # the other unproved checks often have the same cause
# Each round samples inputs up to a scale for so many steps, and then solves for so many.
ROUNDS = ((1, 800, 0), (3, 5_000, 6_000), (4, 25_000, 15_000), (6, 45_000, 15_000), (9, 45_000, 0))
# Where annotations ask for well-formed data, each round also grows some to a height.
GROWTH = ((1, 3_000), (2, 16_000), (3, 70_000), (4, 120_000), (5, 120_000))
GROWN_RUN_STEPS = 12_000
WRAP_SAMPLING_STEPS = 1_800
WRAP_SOLVING_STEPS = 6_000
STRETCHES = (LONGEST_LISTED, 100)  # the second is enough for Fibonacci's numbers to overflow
STRETCHING_STEPS = 2_500
WRAP_VARYING_STEPS = 6_000  # spent only if a stretched run wraps around
_MAX_REPEATED = 60  # runs in a row that are not new, after which sampling stops


def find_witnesses(
    program: core.Program,
    entries: Sequence[Entry],
    unproved: Collection[Check],
    assumed: Collection[Check],
    ideal: bool,
    thorough: bool = True,
    files: Sequence[File] = (),
    likely: Mapping[Check, Witness] = {},
) -> Findings:
    """Searches for failing runs, and returns one for each check that it makes fail.

    An entry is its name after the file, its binder and its type as callers see it. Pass every
    exported value with a `val` as one, since it is checked for all that it admits. `unproved`
    checks may fail over unbounded integers, and `assumed` ones only on a real machine. If a run
    fails at any other check, the proof was wrong, and that is returned too. Unless
    `thorough`, only the first and cheapest rounds are tried.

    A check whose failure was only ever caught gets such a run. `files` are those of the program,
    each after those that it uses, if there are several. If the `likely` runs, which were found on
    a part of the program, all fail on this one too, there is no search.
    """
    if not unproved and (ideal or not assumed):
        return Findings({})
    found: dict[Check, Witness] = {}
    cuts: list[Outcome] = []
    with deep_stack():
        for linked in executables(files):
            try:
                trials = Trials(program, entries, [*unproved, *assumed], ideal, linked)
            except (Abandon, RecursionError):
                continue
            search = _Search(trials, unproved, () if ideal else assumed, ideal)
            for check, witness in (search.replay(likely) or search.run(thorough)).items():
                if check not in found or found[check].caught:
                    found[check] = witness
            if trials.first_cut and not trials.top_level_finishes:
                cuts.append(trials.first_cut)
    return Findings(found, obstacle(cuts[0]) if cuts else "")


class _Search:
    def __init__(
        self, trials: Trials, unproved: Collection[Check], assumed: Collection[Check], ideal: bool
    ) -> None:
        self._trials = trials
        self._ideal = ideal
        self._unproved = set(unproved)
        self._assumed = set(assumed)
        self._open = self._unproved | self._assumed
        self._dice = Dice()
        self._found: dict[Check, Witness] = {}
        self._caught: dict[Check, Trial] = {}  # they stay open, since another run may not catch it
        self._causes: set[Hashable] = set()
        self._covered: set[int] = set()
        self._corpus: list[Trial] = []  # the runs that took a new branch
        self._seen: set[int] = set()
        self._repairer = Repairer(trials) if trials.structural else None
        self._stock = Stock()
        self._top_level_steps = 0
        self._deadline = float("inf")
        self._insisting = False  # open assumed checks get their full budget, even after a finding

    def replay(self, runs: Mapping[Check, Witness]) -> dict[Check, Witness]:
        """Repeats the runs, and returns their witnesses only if every one fails again."""
        for check, run in runs.items():
            trial = self._trials.run(run.choices, FIRST_RUN_STEPS, explaining=True)
            if failure := trial.outcome.failure_at(check, bool(run.caught)):
                self._keep(trial, failure, bool(run.caught))
        found, self._found = self._found, {}
        return found if found.keys() == runs.keys() else {}

    def run(self, thorough: bool) -> dict[Check, Witness]:
        self._explore(thorough)
        for check, trial in self._caught.items():
            if check not in self._causes:
                self._report(trial, check, caught=True)
        return self._found

    def _explore(self, thorough: bool) -> None:
        trials = self._trials
        steps = FIRST_RUN_STEPS if self._unproved else 4 * RUN_STEPS
        first = self._try({}, steps)
        if not first.choices:  # nothing that the search can choose makes a difference
            return
        if first.caller:
            self._top_level_steps = steps - first.caller.steps_left
        for index in range(1, len(trials.callable)):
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
        return bool(self._open) and self._trials.spent < min(limit, self._deadline)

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
            repairer.explorer.learn(self._judge(trial))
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
        trials = self._trials
        suggestions = explorer.suggestions(self._open, self._assumed, max_tries)
        while self._goes_on(limit):
            before = explorer.spent
            given = next(suggestions, False)
            trials.spent += explorer.spent - before
            if given is False:
                break
            if isinstance(given, dict):
                explorer.learn(self._try(given, steps, None, explorer.symbols))

    def _try(
        self,
        given: Mapping[str, int],
        steps: int,
        sampler: Sampler | None = None,
        symbols: Symbols | None = None,
    ) -> Trial:
        return self._judge(self._trials.run(given, steps, sampler, symbols))

    def _judge(self, trial: Trial) -> Trial:
        failure = trial.outcome.failure
        for check in trial.outcome.catches:
            self._caught.setdefault(check, trial)
        if failure and not failure.check.handled and failure.check not in self._causes:
            self._report(trial, failure.check, caught=False)
        elif not failure and (not trial.covered <= self._covered or not self._corpus):
            self._covered |= trial.covered
            self._corpus.append(trial)
        return trial

    def _report(self, trial: Trial, check: Check, caught: bool) -> None:
        trials, before = self._trials, self._trials.spent
        simplest = shrink(trials, self._repairer, trial, check, caught)
        confirmed = trials.run(simplest.choices, simplest.outcome.steps + 100, explaining=True)
        failure, trials.spent = confirmed.outcome.failure_at(check, caught), before
        if failure is None:
            return
        self._causes.add(check)
        self._open.discard(check)
        self._deadline = trials.spent + STEPS_AFTER_A_FINDING
        # One operation that wraps is one finding, however many checks trusted it.
        cause = failure.wraps[0].site if failure.wraps and check in self._assumed else check
        if cause is check or cause not in self._causes:
            self._keep(confirmed, failure, caught)
        self._causes.add(cause)

    def _keep(self, trial: Trial, failure: Failure, caught: bool) -> None:
        trials, check = self._trials, failure.check
        if text := trials.text(trial):
            handler = trial.outcome.catches[check].handler if caught else None
            rivals = trials.rivals(trial, check) if self._unproved - {check} else ()
            witness = explain(failure, text, trials.paths, handler, rivals)
            self._found[check] = replaced(witness, choices=trial.choices)
