"""Queries under a context. Z3's assertion stack follows the tree of contexts, so the premises that
two clauses share are asserted once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from liquid.logic.horn import Context, KApp, KVar, Role
from liquid.logic.nonlinear import MAX_PRODUCTS, instances, lemmas, nonlinear_terms
from liquid.logic.terms import TRUE, Term, in_order, numeral, subterms
from liquid.solve.elimination import Premises
from liquid.solve.smt import Smt

LATEST = 60  # a goal may use the machine limits of the variables in so many of its latest steps


def conjunction(formulas: Sequence[Term]) -> str:
    return f"(and {' '.join([each.text for each in formulas])})" if formulas else "true"


class Prover:
    def __init__(
        self, smt: Smt, premises: Premises, solution: Callable[[KVar], Sequence[Term]]
    ) -> None:
        self.smt = smt
        self._premises = premises
        self._solution = solution
        self._frames: list[list[Context]] = []  # together, a path from the root
        self._asserted: dict[Context, int] = {}  # the frame that each step is in
        self._defined: dict[KVar, int] = {}
        self._explained: dict[Term, int] = {}  # non-linear terms whose lemmas are asserted
        self._lemmas: dict[tuple[Term, ...], Term] = {}

    def focus(self, context: Context) -> None:
        """Make the assertions those of the context, under the current solution."""
        self._take_over()
        missing = []
        frames_kept = 0
        shared: list[Context] = []
        for step in context.ancestry():
            if step in self._asserted:
                frames_kept = self._asserted[step]
                frame = self._frames[frames_kept]
                if frame[-1] is step:
                    frames_kept += 1
                else:  # a fork: from now on, what lies above it has a frame of its own
                    shared = frame[: frame.index(step) + 1]
                break
            missing.append(step)
        self.unwind(frames_kept)
        self._assert(shared)
        self._assert(missing[::-1])

    def _take_over(self) -> None:
        """Several provers may share one stack, which has the frames of only one at a time."""
        if self.smt.unwind_user != self.unwind:
            self.smt.unwind_user()
            self.smt.unwind_user = self.unwind

    def forget(self, kvar: KVar) -> None:
        """Retract what was asserted under a solution that has since changed."""
        if kvar in self._defined:
            self.unwind(self._defined[kvar])

    def unwind(self, frames_kept: int = 0) -> None:
        if frames_kept < len(self._frames):
            self.smt.pop(len(self._frames) - frames_kept)
            del self._frames[frames_kept:]
            for table in self._asserted, self._defined, self._explained:  # each in frame order
                while table and next(reversed(table.values())) >= frames_kept:
                    table.popitem()

    def limit(self, context: Context, terms: Iterable[Term]) -> None:
        """Assert the limits of the terms' variables, and of those in the latest facts."""
        formulas = [self._premises.of(step).formula for step in islice(context.ancestry(), LATEST)]
        for each in in_order(frozenset().union(*[term.variables for term in (*terms, *formulas)])):
            if each.limits:
                least, most = map(numeral, each.limits)
                self.smt.send(f"(assert (<= {least} {each.text} {most}))")

    def implies(self, context: Context, claim: Term, limits: bool = False) -> bool | None:
        self.focus(context)
        with self.smt.scope():
            if limits:
                self.limit(context, [claim])
            self.explain(self._nonlinear(claim, [claim.kvar] if isinstance(claim, KApp) else ()))
            self.smt.send(f"(assert (not {claim.text}))")
            refutable = self.smt.satisfiable()
        return None if refutable is None else not refutable

    def explain(self, terms: Sequence[Term]) -> list[Term]:
        """Assert the lemmas of those non-linear terms that are new, and return them."""
        new = [term for term in terms if term not in self._explained]
        for index, term in enumerate(new):
            key = (term, *[*self._explained, *new[:index]][-MAX_PRODUCTS:])
            if key not in self._lemmas:
                self._lemmas[key] = lemmas(term, key[1:])
            self.smt.send(f"(assert {self._lemmas[key].text})")
        return new

    def _nonlinear(self, formula: Term, reads: Sequence[KVar]) -> list[Term]:
        """The non-linear terms in a formula, and in the solutions of the κs that it applies."""
        found = nonlinear_terms(formula)
        inside = {
            k: [t for fact in self._solution(k) for t in nonlinear_terms(fact)] for k in reads
        }
        for use in subterms(formula) if any(inside.values()) else ():
            if isinstance(use, KApp):
                actuals = dict(zip(self._premises.formals(use.kvar), use.args, strict=True))
                found += instances(inside[use.kvar], actuals)
        return list(dict.fromkeys(found))

    def _assert(self, steps: list[Context]) -> None:
        for index, step in enumerate(steps):
            premise = self._premises.of(step)
            undefined = [kvar for kvar in premise.reads if kvar not in self._defined]
            if index == 0 or any(kvar.role is not Role.OVERFLOW for kvar in undefined):
                self.smt.push()
                self._frames.append([])
            for kvar in undefined:
                self.define(kvar)
            if premise.formula is not TRUE:
                self.smt.send(f"(assert {premise.formula.text})")
                new = self.explain(self._nonlinear(premise.formula, premise.reads))
                self._explained.update(dict.fromkeys(new, len(self._frames) - 1))
            self._frames[-1].append(step)
            self._asserted[step] = len(self._frames) - 1

    def define(self, kvar: KVar) -> None:
        formals = "".join([f"({each.text} {each.sort})" for each in self._premises.formals(kvar)])
        body = conjunction(self._solution(kvar))
        self.smt.send(f"(define-fun {kvar.name} ({formals}) Bool {body})")
        self._defined[kvar] = len(self._frames) - 1
