"""Annotation overhead: what the user wrote for a proof, and what inference saved them."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.base.source import Source, readable
from liquid.describe.signatures import Signatures
from liquid.describe.vocabulary import Vocabulary
from liquid.driver import inputs
from liquid.driver.front_ends import load
from liquid.driver.program import Program
from liquid.driver.results import rejected
from liquid.driver.run import each_file
from liquid.driver.schedule import analyse
from liquid.driver.steps import Enrichment
from liquid.driver.units import Unit
from liquid.explain import reporter
from liquid.options import Options
from liquid.refine.encoding import Encoding
from liquid.refine.types import exactly, kvars_within
from liquid.report import FAILING, FileReport, Message, Verdict
from liquid.solve.evidence.minimize import minimize
from liquid.syntax import tree
from liquid.syntax.annotation_lexer import tokenize as tokenize_annotation
from liquid.syntax.lexer import tokenize
from liquid.syntax.tokens import Token
from liquid.typed.tree import Binder
from liquid.typed.walk import nodes


class Size(Record):
    """Comments, blank lines and white space do not count."""

    lines: int = 0
    characters: int = 0

    def __add__(self, other: Size) -> Size:
        return Size(self.lines + other.lines, self.characters + other.characters)


class Overhead(Record):
    path: str
    verdict: Verdict
    code: Size = Size()
    checks: int = 0
    proved: int = 0
    written: Size = Size()
    properties: Size = Size()  # the part of it that says what is to be proved
    hints: Size = Size()  # the part that only helps the proof
    saved: Size = Size()
    seconds: float = 0.0  # of CPU time for the check; files checked together share it evenly
    signatures: tuple[str, ...] = ()  # the saved annotation itself
    errors: tuple[Message, ...] = ()


def measure_each(paths: Iterable[str], options: Options) -> Iterator[Overhead]:
    project = load(inputs.programs(paths, options), options, resilient=True)
    return each_file(project, _measure_group, _rejected)


def _rejected(unit: Unit) -> Overhead:
    return Overhead(unit.path, Verdict.ERROR, errors=rejected(unit).errors)


def _measure_group(program: Program) -> list[Overhead]:
    start = time.process_time()
    reports = analyse(program, reporter)
    seconds = (sum(program.seconds.values()) + time.process_time() - start) / len(reports)
    relational = any(
        Enrichment.STRUCTURE in each.statistics.strategies for each in reports if each.statistics
    )
    saved = _saved(program, relational)
    return [
        _row(unit, program.entries[unit].values(), report, tuple(saved[unit]), seconds)
        for unit, report in zip(program.units, reports, strict=True)
    ]


def _row(
    unit: Unit,
    entries: Collection[Binder],
    report: FileReport,
    signatures: tuple[str, ...],
    seconds: float,
) -> Overhead:
    written = {*unit.file.annotations, *unit.side, *unit.qualifiers}
    properties = _properties(unit, entries)
    return Overhead(
        unit.path,
        report.verdict,
        _size(unit.given.program, tokenize(unit.given.program)[0]),
        len(report.checks),
        sum(check.status not in FAILING for check in report.checks),
        _annotation_size(written),
        _annotation_size(properties),
        _annotation_size(written - properties),
        Size(len(signatures), sum(len("".join(each.split())) for each in signatures)),
        seconds,
        signatures,
    )


def _properties(unit: Unit, entries: Collection[Binder]) -> set[tree.Annotation]:
    """The measures, the invariants, the `val`s of entries, and the `type`s that those use."""
    annotations = (*unit.side, *unit.file.annotations)
    stated = [each.declared.span for each in entries if each.declared]
    types = {
        d.name: each for each in annotations if isinstance(each, tree.Types) for d in each.decls
    }

    def used(annotation: tree.Annotation) -> list[tree.Annotation]:
        names = [".".join(n.path) for n in nodes(annotation) if isinstance(n, tree.TypeName)]
        return [types[name] for name in names if name in types]

    roots = [
        each
        for each in annotations
        if isinstance(each, tree.Measure | tree.Invariant) or each.span in stated
    ]
    return set(reachable(roots, used))


def _annotation_size(annotations: Iterable[tree.Annotation]) -> Size:
    tokens: dict[Source, list[Token]] = defaultdict(list)
    for each in annotations:
        tokens[each.span.source] += tokenize_annotation(each.span)
    return sum([_size(source, own) for source, own in tokens.items()], Size())


def total(rows: Sequence[Overhead]) -> Overhead:
    return Overhead(
        "total",
        max([row.verdict for row in rows], key=list(Verdict).index, default=Verdict.SAFE),
        sum([row.code for row in rows], Size()),
        sum(row.checks for row in rows),
        sum(row.proved for row in rows),
        sum([row.written for row in rows], Size()),
        sum([row.properties for row in rows], Size()),
        sum([row.hints for row in rows], Size()),
        sum([row.saved for row in rows], Size()),
        sum(row.seconds for row in rows),
    )


def _size(source: Source, tokens: Iterable[Token]) -> Size:
    lines: set[int] = set()
    characters = 0
    for _, start, end in tokens:
        if start < end:
            lines.update(range(source.position(start)[0], source.position(end - 1)[0] + 1))
            characters += len("".join(readable(source.text[start:end]).split()))
    return Size(len(lines), characters)


def _saved(program: Program, relational: bool) -> dict[Unit | None, list[str]]:
    """A `val` for each function that has none, with only the conjuncts that the proof needs.

    The proof is made again with no function's κs eliminated, as it would be from such `val`s.
    """
    problem = program.whole().problem(Encoding(ideal=True, relational=relational))
    versions = problem.constraints.functions
    types = {f: [exactly(each.value) for each in versions[f]] for f in versions}
    kvars = {f: [each for type in types[f] for each in kvars_within(type)] for f in versions}
    kept = {kvar for own in kvars.values() for kvar in own}
    solver = problem.solver(kept.__contains__)
    solver.prove()
    needed = minimize(solver, solver.proofs)
    signatures = Signatures(
        Vocabulary(problem.constraints, program.core.compared),
        lambda use: needed.get(use.fact.kvar, ()),
        lambda facts, _: facts,
    )
    lines: dict[Unit | None, list[str]] = defaultdict(list)
    for function in sorted(program.core.functions, key=lambda binder: binder.span.start):
        if function.declared:
            continue
        facts = [fact for kvar in kvars.get(function, ()) for fact in needed.get(kvar, ())]
        outer = {
            each: each.label
            for fact in facts
            for each in fact.variables
            if each.label and "#" not in each.label
        }
        shown = [
            signatures.show(type, function.type, solver.root, outer)
            for type in types.get(function, ())
        ]
        text = max(shown, key=len) if shown else signatures.plain(function.type)
        lines[program.owner(function.span.source.path)].append(f"val {function.span.text} : {text}")
    return lines
