"""Running a program: its top level, and then whatever a caller does with it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.witness.choices import CLEARED, Choices
from liquid.witness.claims import NOT_ADMITTED
from liquid.witness.compiler import Compiler
from liquid.witness.linking import File
from liquid.witness.machine import Machine
from liquid.witness.snapshot import Snapshot
from liquid.witness.top_level import TopLevel
from liquid.witness.values import (
    Abandon,
    Activation,
    Broken,
    Catch,
    Exited,
    Failed,
    Failure,
    Thrown,
)

MAX_PYTHON_FRAMES = 100_000


class Outcome(Record):
    """How a run ended: it `returned`, `exited`, `raised` an exception, `failed` a check, or was
    `abandoned` because the interpreter could not go on as `ocaml` would."""

    ending: str
    detail: str  # the exception's name, or why the run was abandoned
    output: str  # one character for each byte written to standard output
    steps: int
    failure: Failure | None = None
    catches: Mapping[Check, Catch] = {}  # the failures that did not end the run
    cut_at: core.Definition | None = None  # where the top level ended, if it did not finish
    saved: int = 0  # of its steps, by starting from a snapshot

    def failure_at(self, check: Check, caught: bool) -> Failure | None:
        if caught:
            return self.catches[check].failure if check in self.catches else None
        return self.failure if self.failure and self.failure.check is check else None


class Interpreter:
    """Runs a program any number of times, and compiles what the runs need. Use it within
    `deep_stack`.

    `checks` may hold those that `val`s set their definitions, so that failures can name them.
    Of a program of several files, only `files` run.
    """

    def __init__(
        self,
        program: core.Program,
        checks: Collection[Check] = (),
        ideal: bool = False,
        files: Sequence[File] = (),
    ) -> None:
        self.machine = Machine(ideal)
        sources = [each.span.source for each in program.definitions if each.span]
        self.sources = dict.fromkeys([*sources, *[file.source for file in files]])
        self.machine.odd_layouts = any("unboxed" in source.text for source in self.sources)
        specs = {check.span: check for check in checks if check.kind is Kind.SPEC}
        linked = [d for file in files for d in file.definitions] if files else program.definitions
        self.definitions = [d for d in linked if d.application or not d.enclosing_functors]
        compiler = Compiler(program, self.machine, specs, frozenset(checks))
        self.top = TopLevel(program, self.definitions, compiler, self.machine)
        self._snapshot: Snapshot | None = None

    def run(
        self,
        choices: Choices,
        steps: int,
        caller: Callable[[], None] = lambda: None,
        explaining: bool = False,
    ) -> Outcome:
        """Unless it is `explaining`, a run may start where an earlier one's top level ended."""
        m, top, snapshot = self.machine, self.top, self._snapshot
        m.reset(choices, steps, explaining)
        if m.stack is not None:
            m.stack.append(Activation(top.layout, None, top.frame))
        ending, detail, failure = "returned", "", None
        saved = 0
        try:
            if snapshot and not explaining and choices.repeats(snapshot.choices):
                top.resume(snapshot.frame)
                snapshot.restore(m)
                saved = snapshot.steps - snapshot.cost
            else:
                top.run(None)
                if not (snapshot or explaining or m.fibers or choices.made.keys() - {CLEARED}):
                    self._snapshot = Snapshot(m, top.frame, steps - m.steps)
            caller()
        except Thrown as thrown:
            exception = thrown.exception
            failure = exception.failure if isinstance(exception, Failed) else None
            ending, detail = "failed" if failure else "raised", exception.shape.name
        except Broken as broken:
            ending, failure = "failed", broken.failure
        except Exited:
            ending = "exited"
        except Abandon as reason:
            ending, detail = "abandoned", str(reason)
        except (TypeError, AttributeError, ValueError, OverflowError, RecursionError) as error:
            # A native was given an unspecified value, or one that `Obj.magic` has disguised.
            ending, detail = "abandoned", f"a value cannot be used so: {error}"
        finally:
            spent = steps - max(m.steps, 0)
            m.end_fibers()
        if m.unmet:
            ending, detail, failure = "abandoned", NOT_ADMITTED, None
            m.covered.clear()
        # A run that was cut short does not show that a handler keeps what it got.
        catches = {} if ending == "abandoned" else m.catches
        if failure:
            catches.pop(failure.check, None)
        if m.undefined and not (failure and failure.check is m.undefined):
            ending, failure = "abandoned", None
            detail = "OCaml does not raise an exception here, so no handler runs"
        output = "".join(m.output)
        return Outcome(ending, detail, output, spent, failure, catches, top.unfinished, saved)


@contextmanager
def deep_stack() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, MAX_PYTHON_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
