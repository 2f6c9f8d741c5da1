"""A smaller system that has only what bears on some goals.

Its goals hold only if the originals do, whatever is left out: a premise that goes makes a clause
harder to satisfy, and a κ that stays keeps all its clauses.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from functools import cache, partial

from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.logic.horn import Clause, Context, Goal, KApp, KVar, Region, Role, Subject, System
from liquid.logic.influence import Influence
from liquid.logic.origins import Rule
from liquid.logic.terms import TRUE, Term, Var, conjoin, conjuncts, in_order, substitute


class Cone:
    """`system` is the smaller one. It has the same variables, but its own contexts and κs."""

    def __init__(
        self, source: System, influence: Influence, goals: Sequence[Goal], doubted: Container[Span]
    ) -> None:
        """It does not rely on a run having passed the checks at the `doubted` places."""
        self._influence, self._doubted = influence, doubted
        self._kept = influence.relevant | influence.incidental
        self.system = system = System(source.variables.part(in_order(self._kept)))
        system.is_large, system.exact, system.constants = (
            source.is_large,
            source.exact,
            source.constants,
        )
        self._contexts = {source.root: system.root}
        self._originals: dict[Context, Context | None] = {}
        self._kvars: dict[KVar, KVar | None] = {}
        self._regions: dict[Region, Region] = {}
        self._exact = source.exact
        self._unwritten: list[tuple[KVar, KVar]] = []
        system.goals = [self.goal(each) for each in goals]
        self.complete()

    def has(self, term: Term) -> bool:
        return term.variables <= self._kept

    def goal(self, goal: Goal) -> Goal:
        reworded = goal.reworded and partial(self._reworded, goal.reworded)
        return replaced(goal, context=self.context(goal.context), reworded=reworded)

    def images(self, contexts: Iterable[Context]) -> list[Context]:
        """Of those that are in the cone."""
        return [self._contexts[each] for each in contexts if each in self._contexts]

    def context(self, context: Context) -> Context:
        missing = []
        for step in context.ancestry():
            if step in self._contexts:
                break
            missing.append(step)
        image = self._contexts[step]
        for step in reversed(missing):
            image = self._contexts.get(step) or self._extended(image, step)
            self._contexts[step] = image
        return image

    def complete(self) -> None:
        """Gives the κs of the contexts so far their clauses."""
        for kvar, image in self._unwritten:
            for clause in self._influence.clauses[kvar]:
                context, head = self._head(self.context(clause.context), clause.head, image)
                self.system.clauses.append(Clause(context, head, clause.origin))
        self._unwritten.clear()

    def _extended(self, parent: Context, step: Context) -> Context:
        """A step that was grafted onto several paths has one image, as it has one original."""
        if step.original not in self._originals:
            binds = tuple([each for each in step.binds if each in self._kept])
            fact = conjoin([each.bounds for each in binds]) if step.binds else self._fact(step)
            first = Context(parent, binds, fact) if binds or fact is not TRUE else None
            if first:
                first.origin = step.origin
            self._originals[step.original] = first
            return first or parent
        if not (first := self._originals[step.original]):
            return parent
        image = Context(parent, first.binds, first.fact)
        image.original, image.origin = first, first.origin
        return image

    def _fact(self, step: Context) -> Term:
        use = step.fact
        if step.origin.rule is Rule.PASSED and step.origin.span in self._doubted:
            return TRUE
        if not isinstance(use, KApp):
            return use if self.has(use) else conjoin(filter(self.has, conjuncts(use)))
        kvar = self._kvar(use.kvar) if step.original in self._influence.assumed else None
        if not kvar:
            return TRUE
        args = [use.args[each] for each in sorted(self._influence.positions[use.kvar])]
        return KApp(kvar, args) if all(map(self.has, args)) else TRUE

    def _head(self, context: Context, head: KApp, image: KVar) -> tuple[Context, KApp]:
        """An argument that the cone knows nothing of may be any value."""
        args = []
        for position in sorted(self._influence.positions[head.kvar]):
            if not self.has(arg := head.args[position]):
                arg = self.system.variables.like(head.kvar.params[position])
                context = context.bind([arg])
            args.append(arg)
        return context, KApp(image, args)

    def _kvar(self, kvar: KVar) -> KVar | None:
        """None if it can only be `true`."""
        if kvar not in self._kvars:
            params = tuple([kvar.params[each] for each in sorted(self._influence.positions[kvar])])
            scope = self.context(kvar.scope)
            self._kvars[kvar] = image = self._projected(kvar, params, scope)
            self.system.kvars.append(image)
            self._unwritten.append((kvar, image))
            if kvar.role >= Role.JOIN and not params and self._has_an_empty_path(kvar, scope):
                self._kvars[kvar] = None
        return self._kvars[kvar]

    def _has_an_empty_path(self, kvar: KVar, scope: Context) -> bool:
        paths = (self.context(each.context).beyond(scope) for each in self._influence.clauses[kvar])
        return any(all(step.binds for step in path) for path in paths)

    def _projected(self, kvar: KVar, params: tuple[Var, ...], scope: Context) -> KVar:
        self.system.variables.adopt(params)
        own, dropped = set(params), set(kvar.params).difference(params)

        def sayable(terms: Iterable[Term]) -> list[Term]:
            terms = [each for each in terms if dropped.isdisjoint(each.variables)]
            return [each for each in terms if each.variables - own <= self._kept]

        given = [self._kvar(each) for each in kvar.given if each in self._influence.clauses]
        return replaced(
            kvar,
            params=params,
            scope=scope,
            values=_subjects(kvar.values, own),
            others=_subjects(kvar.others, own),
            ambient=cache(lambda: _subjects(kvar.ambient(), self._influence.relevant)),
            region=self._region(kvar.region),
            given=tuple([each for each in given if each]),
            hints=sayable(kvar.hints),
            guards=sayable(kvar.guards),
        )

    def _region(self, region: Region) -> Region:
        """Qualifiers are mined only from the formulas that are in the cone."""
        image = self._own_formulas(region)
        image.related = image.related or [self._own_formulas(each) for each in region.related]
        return image

    def _own_formulas(self, region: Region) -> Region:
        if region not in self._regions:
            self._regions[region] = image = Region(region.name)
            own = [each for each in region.formulas if each.variables <= self._influence.relevant]
            image.formulas = [substitute(each, self._exact) for each in own]
            image.constants, image.scales = region.constants, region.scales
        return self._regions[region]

    def _reworded(
        self, reword: Callable[[Context], tuple[Context, Term]], start: Context
    ) -> tuple[Context, Term]:
        context, claim = reword(start)
        terms = [claim, *[step.fact for step in context.ancestry(start)]]
        self.system.variables.adopt(in_order({v for each in terms for v in each.variables}))
        return context, claim


def _subjects(subjects: Iterable[Subject], variables: Collection[Var]) -> list[Subject]:
    """As far as their terms have only those variables."""
    found = []
    for each in subjects:
        own = {m: t for m, t in each.measures.items() if all(v in variables for v in t.variables)}
        found += [Subject(each.name, own, each.inward)] if own else []
    return found
