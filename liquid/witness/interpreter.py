"""Running a program: its top level, and then whatever a caller does with it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.report import Kind
from liquid.typed.tree import Binder
from liquid.witness.choices import Choices
from liquid.witness.claims import NOT_ADMITTED
from liquid.witness.compiler import Compiler
from liquid.witness.linking import File
from liquid.witness.machine import Machine
from liquid.witness.values import (
    Abandon,
    Activation,
    Broken,
    Catch,
    Exited,
    Failed,
    Failure,
    Frame,
    Layout,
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

    def failure_at(self, check: Check, caught: bool) -> Failure | None:
        if caught:
            return self.catches[check].failure if check in self.catches else None
        return self.failure if self.failure and self.failure.check is check else None


class Interpreter:
    """Compiles the program once, for any number of runs. Use it within `deep_stack`.

    `checks` may hold those that `val`s set their definitions, so that failures can name them.
    Of a program of several files, only `files` run.
    """

    def __init__(
        self,
        program: core.Program,
        entries: Iterable[Binder] = (),
        checks: Iterable[Check] = (),
        ideal: bool = False,
        files: Sequence[File] = (),
    ) -> None:
        self.machine = Machine(ideal)
        sources = [each.span.source for each in program.definitions if each.span]
        self.sources = dict.fromkeys([*sources, *[file.source for file in files]])
        self.machine.odd_layouts = any("unboxed" in source.text for source in self.sources)
        specs = {check.span: check for check in checks if check.kind is Kind.SPEC}
        compiler = Compiler(program, self.machine, specs)
        self._statements = []
        self.checks: dict[core.Definition, list[Check]] = {}
        linked = (
            [each for file in files for each in file.definitions] if files else program.definitions
        )
        for definition in [each for each in linked if not each.enclosing_functors]:
            self._statements += [(definition, compiler.statement(s)) for s in definition.statements]
            self.checks[definition], compiler.checks = compiler.checks, []
        self.entries = {each: compiler.entry(each) for each in entries if compiler.top.sees(each)}
        self.literals = list(compiler.literals)
        self._layout = Layout("", None, compiler.top.slots)

    def run(
        self,
        choices: Choices,
        steps: int,
        caller: Callable[[Frame], None] = lambda _: None,
        explaining: bool = False,
    ) -> Outcome:
        """`caller` is given the frame of the top level, from which `entries` fetch their values."""
        m = self.machine
        m.reset(choices, steps, explaining)
        frame: Frame = [None] * len(self._layout.slots)
        if m.stack is not None:
            m.stack.append(Activation(self._layout, None, frame))
        ending, detail, failure = "returned", "", None
        current = None
        try:
            m.spend(len(self._statements) // 4)
            for definition, statement in self._statements:
                current = definition
                statement(frame)
            current = None
            caller(frame)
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
        except (TypeError, AttributeError, ValueError, RecursionError) as error:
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
        return Outcome(ending, detail, "".join(m.output), spent, failure, catches, current)


@contextmanager
def deep_stack() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, MAX_PYTHON_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
