"""Asking Z3 for integers that make an input of a given shape one that the annotations admit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

from liquid.logic import terms
from liquid.logic.terms import Linear, Term, Var
from liquid.witness.choices import LENGTH, Sampler
from liquid.witness.concolic import Explorer
from liquid.witness.integers import between
from liquid.witness.trials import Trial, Trials
from liquid.witness.values import MIN_INT

MAX_REPAIRS = 3  # a new length brings new elements, which need one more
_SMALL = 64


class Repairer:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self.explorer = Explorer(wrapping=False)

    def admitted(
        self, given: dict[str, int], steps: int, sampler: Sampler | None = None
    ) -> Trial | None:
        """Finds an admissible run by changing integers. With no sampler, search keys are kept."""
        trials, symbols = self._trials, self.explorer.symbols
        trial = trials.run(given, steps, sampler, symbols)
        for _ in range(MAX_REPAIRS):
            if not trial.unmet:
                break
            broken = trial
            for model in self._models(broken, keep=sampler is None):
                trial = trials.run(broken.choices | model, steps, sampler, symbols)
                if not trial.unmet:
                    break
            if trial is broken:
                break
        return None if trial.unmet else trial

    def free(self, trial: Trial) -> list[str]:
        """The integers that steered the run, if they are arguments themselves or nothing is
        demanded of them."""
        symbols = self.explorer.symbols
        bound = {symbols.keys[each] for fact in trial.met for each in fact.variables}
        steering = {each for condition in trial.path for each in condition.fact.variables}
        integers = {symbols.keys[each] for each in steering if each.low == MIN_INT}
        found = [key for key in trial.choices if key in integers]
        arguments = [key for key in found if key.count(".") == 2]
        return arguments + [key for key in found if key not in bound and key not in arguments]

    def _models(self, trial: Trial, keep: bool) -> Iterator[dict[str, int]]:
        """Yields integers that meet the demands, with keys spaced so that others fit between."""
        demand = terms.conjoin([*trial.met, *trial.unmet])
        if demand is terms.FALSE:
            return
        names, keys = self.explorer.symbols.keys, _keys(demand)
        variables = terms.in_order(demand.variables)

        def kept(chosen: Sequence[Var]) -> list[Term]:
            return [terms.equal(x, terms.number(trial.choices.get(names[x], 0))) for x in chosen]

        lengths = kept([each for each in variables if names[each].endswith(LENGTH)])
        small = [demand, *lengths, *[between(-_SMALL, each, _SMALL) for each in variables]]
        if keep:
            model = self._solve([*small, *kept(keys)])
            yield from [model] if model else []
            return
        apart = [between(0, each, len(keys)) for each in keys]
        apart += [terms.negate(terms.equal(*pair)) for pair in combinations(keys[:8], 2)]
        model = self._solve([*small, *apart])
        if model is None and (model := self._solve([demand])):
            model = self._solve(small) or model
        if model and keys:
            yield model | {names[each]: 2 * model[names[each]] + 1 for each in keys}
        if model:
            yield model

    def _solve(self, facts: list[Term]) -> dict[str, int] | None:
        before = self.explorer.spent
        model = self.explorer.solve(facts)
        self._trials.spent += self.explorer.spent - before + 2 * len(facts)
        return model


def _keys(demand: Term) -> list[Var]:
    """The variables of which only the order matters."""
    ordered, counted = set[Term](), set[Term]()
    for term in terms.subterms(demand):
        if isinstance(term, Linear) and (len(term.args) > 1 or term.op != "<="):
            plain = term.op == "<=" and term.constant in (0, -1)
            (ordered if plain and sorted(term.coefficients) == [-1, 1] else counted).update(
                term.args
            )
    return terms.in_order([each for each in ordered - counted if isinstance(each, Var)])
