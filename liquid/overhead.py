"""Annotation overhead: what the user wrote for a proof, and what inference saved them."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

from liquid import inputs
from liquid.analysis import analyse, messages
from liquid.diagnostics import InputError
from liquid.explain.signatures import Signatures
from liquid.logic.horn import Application, Unknown
from liquid.options import Options
from liquid.pipeline import Pipeline, deep_recursion
from liquid.record import Record
from liquid.refine.types import Refined, facts_within
from liquid.report import Message
from liquid.solve.essentials import essentials
from liquid.source import Source, readable
from liquid.syntax.annotation_lexer import tokenize as tokenize_annotation
from liquid.syntax.lexer import tokenize
from liquid.syntax.tokens import Token


class Size(Record):
    """Comments, blank lines and white space do not count."""

    lines: int = 0
    characters: int = 0

    def __add__(self, other: Size) -> Size:
        return Size(self.lines + other.lines, self.characters + other.characters)


class Overhead(Record):
    path: str
    verdict: str
    code: Size = Size()
    checks: int = 0
    proved: int = 0
    written: Size = Size()
    saved: Size = Size()
    seconds: float = 0.0  # of CPU time, for the check alone
    signatures: tuple[str, ...] = ()  # the saved annotation itself
    errors: tuple[Message, ...] = ()


def measure(path: str, options: Options) -> Overhead:
    try:
        with deep_recursion(path):
            start = time.process_time()
            given = inputs.load(path, options)
            pipeline = Pipeline(given, options)
            report = analyse(path, pipeline)
            seconds = time.process_time() - start
            signatures = _saved(pipeline)
    except InputError as error:
        return Overhead(path, "error", errors=messages([error.diagnostic]))
    written: dict[Source, list[Token]] = defaultdict(list)
    for declaration in {*pipeline.file.annotations, *pipeline.side, *pipeline.declared}:
        written[declaration.span.source] += tokenize_annotation(declaration.span)
    return Overhead(
        path,
        report.verdict,
        _size(given.program, tokenize(given.program)[0]),
        len(report.checks),
        sum(check.status != "unproved" for check in report.checks),
        sum([_size(source, tokens) for source, tokens in written.items()], Size()),
        Size(len(signatures), sum(len("".join(each.split())) for each in signatures)),
        seconds,
        signatures,
    )


def total(rows: Sequence[Overhead]) -> Overhead:
    verdicts = {row.verdict for row in rows}
    return Overhead(
        "total",
        next((each for each in ("error", "unsafe", "unknown") if each in verdicts), "safe"),
        sum([row.code for row in rows], Size()),
        sum(row.checks for row in rows),
        sum(row.proved for row in rows),
        sum([row.written for row in rows], Size()),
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


def _saved(pipeline: Pipeline) -> tuple[str, ...]:
    """A `val` for each function that has none, with only the conjuncts that the proof needs.

    The proof is made again with no function's unknowns eliminated, as it would be from such `val`s.
    """
    versions = pipeline.constraints.functions
    types = {f: [Refined((), (), each.value) for each in versions[f]] for f in versions}
    unknowns = {f: [each for type in types[f] for each in _unknowns(type)] for f in versions}
    kept = {unknown for own in unknowns.values() for unknown in own}
    solver = pipeline.solver(kept.__contains__)
    failed = {failure.goal for failure in solver.prove()}
    needed = essentials(solver, [g for g in pipeline.constraints.system.goals if g not in failed])
    signatures = Signatures(lambda unknown: needed.get(unknown, ()), lambda facts, _: facts)
    lines = []
    for function in sorted(pipeline.core.functions, key=lambda binder: binder.span.start):
        if function.declared:
            continue
        facts = [fact for unknown in unknowns.get(function, ()) for fact in needed.get(unknown, ())]
        outer = {each: each.label for fact in facts for each in fact.variables if each.label}
        shown = [signatures.show(type, function.type, solver.root, outer) for type in types.get(function, ())]
        text = max(shown, key=len) if shown else signatures.plain(function.type)
        lines.append(f"val {function.span.text} : {text}")
    return tuple(lines)


def _unknowns(type: Refined) -> list[Unknown]:
    return [fact.unknown for fact in facts_within(type) if isinstance(fact, Application)]
