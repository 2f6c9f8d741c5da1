"""From the runs that a search tries to witnesses: each new failure is shrunk and confirmed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping

from liquid.base.record import replaced
from liquid.logic.horn import Check
from liquid.witness.choices import Sampler, Symbols
from liquid.witness.concolic import Explorer
from liquid.witness.explanation import explain
from liquid.witness.repair import Repairer
from liquid.witness.shrinking import shrink
from liquid.witness.trials import Trial, Trials
from liquid.witness.values import Failure, Wrap
from liquid.witness.ways import Way, Ways
from liquid.witness.witness import Witness

FIRST_RUN_STEPS = 120_000  # for the top level, which has to finish before any call
RUN_STEPS = 2_500  # for the rest of a run
OTHER_SHRINKING_STEPS = 1_000  # for each further call that fails at a refuted check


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
        self.ways = Ways()
        self._found: dict[Check, Witness] = {}
        self._caught: dict[Check, Trial] = {}  # they stay open, since another run may not catch it
        self._causes: set[Hashable] = set()

    def replay(self, runs: Mapping[Check, Witness]) -> dict[Check, Witness]:
        """Repeats the runs, and returns their witnesses only if every one fails again."""
        found = {}
        for check, run in runs.items():
            if not (again := self._repeated(check, run)):
                return {}
            others = [self._repeated(check, each) for each in run.others]
            found[check] = _with_others(again, others)
        return found

    def witnesses(self) -> dict[Check, Witness]:
        for check, trial in self._caught.items():
            if check not in self._causes:
                self._report(trial, check, caught=True)
        return {
            check: _with_others(run, [self._other(check, each) for each in self.ways.found(check)])
            for check, run in self._found.items()
        }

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
        if failure and failure.check in self._causes:
            self.ways.offer(failure.check, trial)
        elif failure and not failure.check.handled:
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

        def failure_of(trial: Trial) -> Failure | None:
            return trial.outcome.failure_at(check, caught)

        confirmed = self._simplest(trial, failure_of, self.shrinking_steps)
        if failure := failure_of(confirmed):
            self._causes.add(check)
            self.open.discard(check)
            self.last_finding = before
            # One operation that wraps is one finding, however many checks trusted it.
            wrap = trials.blamed(confirmed, failure, caught)
            cause = wrap.site if wrap and check in self.assumed else check
            is_new = cause is check or cause not in self._causes
            if is_new and (witness := self._witness(confirmed, failure, wrap, caught)):
                self._found[check] = witness
                if not caught:
                    self.ways.begin(check, confirmed)
            self._causes.add(cause)
            trials.spent = before

    def _simplest(
        self, trial: Trial, failure_of: Callable[[Trial], Failure | None], steps: int
    ) -> Trial:
        """Shrinks the run, and repeats it from the start of the program."""
        self.trials.literals = trial.literals
        simplest = shrink(self.trials, self.repairer, trial, failure_of, steps)
        return self.trials.run(simplest.choices, simplest.outcome.steps + 100, explaining=True)

    def _other(self, check: Check, found: Way) -> Witness | None:
        def failure_of(trial: Trial) -> Failure | None:
            way = Way.of(trial)
            is_alike = way and way.failing is found.failing and self.ways.differs(check, way)
            return trial.outcome.failure_at(check, False) if is_alike else None

        confirmed = self._simplest(found.trial, failure_of, OTHER_SHRINKING_STEPS)
        if not (failure := failure_of(confirmed)):
            return None
        return self._witness(
            confirmed, failure, self.trials.blamed(confirmed, failure, False), False
        )

    def _repeated(self, check: Check, run: Witness) -> Witness | None:
        trials, caught = self.trials, bool(run.caught)
        trials.literals = run.literals or trials.literals
        trial = trials.run(run.choices, FIRST_RUN_STEPS + RUN_STEPS, explaining=True)
        if not (failure := trial.outcome.failure_at(check, caught)):
            return None
        return self._witness(trial, failure, trials.blamed(trial, failure, caught), caught)

    def _witness(
        self, trial: Trial, failure: Failure, wrap: Wrap | None, caught: bool
    ) -> Witness | None:
        trials, check = self.trials, failure.check
        if not (text := trials.text(trial)):
            return None
        handler = trial.outcome.catches[check].handler if caught else None
        rivals = trials.rivals(trial, check) if self.unproved - {check} else ()
        witness = explain(failure, wrap, text, trials.paths, handler, rivals)
        return replaced(witness, choices=trial.choices, literals=trial.literals)


def _with_others(witness: Witness, others: Iterable[Witness | None]) -> Witness:
    """The shortest call leads. The rest are kept if they need no setup of their own."""
    runs = {r.call: r for r in (*others, witness) if r and r.setup in ("", witness.setup)}
    alike = [each for each in runs.values() if each.setup == witness.setup]
    first = min([witness, *alike], key=lambda each: len(each.call))
    return replaced(first, others=tuple([each for each in runs.values() if each is not first]))
