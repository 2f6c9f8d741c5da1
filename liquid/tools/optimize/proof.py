"""Deciding which accesses never fail, whatever the other files and the compiler's flags do.

One that never fails can lose its check without changing any run. So a proof may rely on the checks
before it, removed or not, and the verdicts of separate proofs add up.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial

from liquid.base.source import Span
from liquid.core import tree as core
from liquid.core.walk import everything
from liquid.driver.program import Program
from liquid.driver.units import Unit
from liquid.explain.places import line_of
from liquid.logic.horn import Check
from liquid.options import Options
from liquid.report import Kind
from liquid.syntax import tree
from liquid.tools.optimize import loading
from liquid.tools.optimize.findings import Extent, Findings, Memory, extent_of
from liquid.tools.optimize.loading import Claim, place_of
from liquid.tools.optimize.obstacles import breakable_invariants, may_cast
from liquid.tools.optimize.order import Order
from liquid.tools.optimize.twins import Place
from liquid.tools.optimize.weakening import Weakened
from liquid.typed.walk import nodes

UNPROVED = "not proved"
HANDLED = "a `try` catches its failure"
UNREACHED = "no run from the entries reaches it"
ORDER = "its operands could be evaluated in another order"

Verdicts = dict[Place, str | None]  # why each access needs its check, if it does


def decide(file: Unit, options: Options, hopeless: Collection[Place] = ()) -> Verdicts:
    """First with no `val` or invariant, and then, if that leaves something, with the sound ones.

    No proof is sought for the `hopeless` accesses, unless they are unchecked.
    """
    settled = partial(_settled, file, options, hopeless, {})
    verdicts = settled(None)
    left = any(why for place, why in verdicts.items() if place not in hopeless)
    if left and _has_usable_claims(file, options):
        verdicts |= {place: None for place, why in settled([]).items() if why is None}
    return verdicts


def failed(verdicts: Verdicts) -> set[Place]:
    """The accesses that keep their checks for want of a proof."""
    return {place for place, why in verdicts.items() if why not in (None, UNREACHED, ORDER)}


def _has_usable_claims(file: Unit, options: Options) -> bool:
    """A `val` can narrow an ML type, which does not bind the callers. That shows in the exported
    types, unless it is in a functor."""
    bare = loading.load(file, options)
    if any(isinstance(node, tree.Functor) for node in nodes(bare.file.items)):
        return False
    annotated = loading.load(file, options, lambda _: True)
    same = loading.exported_types(annotated) == loading.exported_types(bare)
    return same and bool(loading.claims(annotated))


def _settled(
    file: Unit,
    options: Options,
    hopeless: Collection[Place],
    memory: Memory,
    dropped: list[Extent] | None,
) -> Verdicts:
    """Takes out what OCaml does not test and is not proved, until all that is left is.

    `dropped` are the claims to do without, or None for all of them.
    """
    doubted: set[Place] = set()

    def keep(claim: Claim) -> bool:
        return dropped is not None and not any(
            _overlap(extent_of(claim.span), each) for each in dropped
        )

    while True:
        unit = loading.load(file, options, keep)
        weakened = Weakened(unit, doubted)
        unit.typed = weakened.program
        program = Program([unit], options)
        unsound = [extent_of(each) for each in _open_to_callers(unit, program)]
        if not unsound:
            proof = _Proof(program, weakened, hopeless, memory)
            unsound = proof.found.unsound
        if unsound:
            assert dropped is not None and not any(
                _overlap(each, old) for each in unsound for old in dropped
            )
            dropped += unsound
            continue
        misread = [
            each for each in proof.found.failed if each.kind is Kind.MATCH and each.unchecked
        ]
        if misread:  # what it reads need not be a value of its type
            why = f"the match in line {min(line_of(each.span) for each in misread)} is not proved"
            return {place_of(each): why for each, _ in proof.uses}
        risky = [(span, use) for span, use in proof.uses if proof.is_risky(use)]
        if not risky:
            return proof.verdicts() | dict.fromkeys(doubted, UNPROVED)
        for span, use in risky:
            if may_cast(use, program.core):
                why = f"`{use.target.name}` in line {line_of(span)} is not proved"
                return {place_of(each): why for each, _ in proof.uses}
            doubted.add(place_of(span))


def _open_to_callers(unit: Unit, program: Program) -> Iterator[Span]:
    entries = program.entries[unit].values()
    yield from (binder.declared.span for binder in entries if binder.declared)
    if program.core.invariants:
        yield from (each.span for each in breakable_invariants(unit, program.core))


def _overlap(first: Extent, second: Extent) -> bool:
    (path, start, end), (other_path, other_start, other_end) = first, second
    return path == other_path and start < other_end and other_start < end


class _Proof:
    def __init__(
        self, program: Program, weakened: Weakened, hopeless: Collection[Place], memory: Memory
    ) -> None:
        self._program = program.core
        self._nodes = everything(program.core)
        self.uses = [
            (weakened.spans[node.target], node)
            for node in self._nodes
            if isinstance(node, core.Use) and node.target in weakened.spans
        ]
        accesses = {use.check: place_of(span) for span, use in self.uses if use.check}
        lost = {check for check, place in accesses.items() if place in hopeless}
        self.found = Findings(program, set(accesses), lost, memory)

    def is_risky(self, use: core.Use) -> bool:
        return use.check is not None and use.check.unchecked and use.check in self.found.failed

    def verdicts(self) -> Verdicts:
        """A functor's body has a copy for each application, and all must be proved."""
        proved, reached = self.found.proved, self.found.reached
        order = Order(self._program, proved)
        calls = {node.function: node for node in self._nodes if isinstance(node, core.Apply)}
        copies: dict[Place, list[core.Use]] = defaultdict(list)
        for span, use in self.uses:
            copies[place_of(span)].append(use)

        def why(uses: list[core.Use]) -> str | None:
            for use in uses:
                assert use.check
                if use.check not in proved:
                    return self._why_not(use.check)
            if reached.isdisjoint([use.check for use in uses]):
                return UNREACHED
            return ORDER if any(order.matters(calls[u]) for u in uses if u in calls) else None

        return {place: why(uses) for place, uses in copies.items()}

    def _why_not(self, check: Check) -> str:
        if trusted := self.found.assumed.get(check):
            return f"it holds only if one assumes {' and that '.join(trusted)}"
        return HANDLED if check.handled else UNPROVED
