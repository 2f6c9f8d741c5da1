"""From the runs that a search tries to witnesses: each new failure is shrunk and confirmed."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping

from liquid.base.record import replaced
from liquid.logic.horn import Check
from liquid.witness.choices import Sampler, Symbols
from liquid.witness.concolic import Explorer
from liquid.witness.explanation import explain
from liquid.witness.repair import Repairer
from liquid.witness.shrinking import shrink
from liquid.witness.trials import Trial, Trials
from liquid.witness.values import Failure, Wrap
from liquid.witness.witness import Witness

FIRST_RUN_STEPS = 120_000  # for the top level, which has to finish before any call
RUN_STEPS = 2_500  # for the rest of a run


class Judge:
    """`open` are the checks that no run has failed yet, among `unproved` and `assumed`."""

    def __init__(
        self, trials: Trials, unproved: Collection[Check], assumed: Collection[Check]
    ) -> None:
        self.trials = trials
        self.unproved, self.assumed = set(unproved), set(assumed)
        self.open = self.unproved | self.assumed
        self.repairer = Repairer(trials) if trials.structural else None
        self.shrinking_steps = 0  # for each failure
        self.last_finding: int | None = None  # what the trials had spent by then
        self._found: dict[Check, Witness] = {}
        self._caught: dict[Check, Trial] = {}  # they stay open, since another run may not catch it
        self._causes: set[Hashable] = set()

    def replay(self, runs: Mapping[Check, Witness]) -> dict[Check, Witness]:
        """Repeats the runs, and returns their witnesses only if every one fails again."""
        for check, run in runs.items():
            self.trials.literals = run.literals or self.trials.literals
            trial = self.trials.run(run.choices, FIRST_RUN_STEPS + RUN_STEPS, explaining=True)
            if failure := trial.outcome.failure_at(check, bool(run.caught)):
                wrap = self.trials.blamed(trial, failure, bool(run.caught))
                self._keep(trial, failure, wrap, bool(run.caught))
        found, self._found = self._found, {}
        return found if found.keys() == runs.keys() else {}

    def witnesses(self) -> dict[Check, Witness]:
        for check, trial in self._caught.items():
            if check not in self._causes:
                self._report(trial, check, caught=True)
        return self._found

    def run(
        self,
        given: Mapping[str, int],
        steps: int,
        sampler: Sampler | None = None,
        symbols: Symbols | None = None,
    ) -> Trial:
        return self.judge(self.trials.run(given, steps, sampler, symbols))

    def judge(self, trial: Trial) -> Trial:
        failure = trial.outcome.failure
        for check in trial.outcome.catches:
            self._caught.setdefault(check, trial)
        if failure and not failure.check.handled and failure.check not in self._causes:
            self._report(trial, failure.check, caught=False)
        return trial

    def follow(self, explorer: Explorer, max_tries: int, steps: int) -> Iterator[Trial | None]:
        """Makes one query at a time, and yields the run that it suggests, if any."""
        before = explorer.spent
        for given, literals in explorer.suggestions(self.open, self.assumed, max_tries):
            self.trials.spent += explorer.spent - before
            self.trials.literals, before = literals, explorer.spent
            trial = self.run(given, steps, None, explorer.symbols) if given is not None else None
            if trial:
                explorer.learn(trial)
            yield trial

    def _report(self, trial: Trial, check: Check, caught: bool) -> None:
        trials, before = self.trials, self.trials.spent
        trials.literals = trial.literals
        simplest = shrink(trials, self.repairer, trial, check, caught, self.shrinking_steps)
        confirmed = trials.run(simplest.choices, simplest.outcome.steps + 100, explaining=True)
        if failure := confirmed.outcome.failure_at(check, caught):
            self._causes.add(check)
            self.open.discard(check)
            self.last_finding = before
            # One operation that wraps is one finding, however many checks trusted it.
            wrap = trials.blamed(confirmed, failure, caught)
            cause = wrap.site if wrap and check in self.assumed else check
            if cause is check or cause not in self._causes:
                self._keep(confirmed, failure, wrap, caught)
            self._causes.add(cause)
            trials.spent = before

    def _keep(self, trial: Trial, failure: Failure, wrap: Wrap | None, caught: bool) -> None:
        trials, check = self.trials, failure.check
        if text := trials.text(trial):
            handler = trial.outcome.catches[check].handler if caught else None
            rivals = trials.rivals(trial, check) if self.unproved - {check} else ()
            witness = explain(failure, wrap, text, trials.paths, handler, rivals)
            self._found[check] = replaced(witness, choices=trial.choices, literals=trial.literals)
