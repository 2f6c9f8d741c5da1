"""Running a program in the interpreter alone, to compare it with OCaml."""

from __future__ import annotations

from liquid.core import tree as core
from liquid.witness.choices import Choices
from liquid.witness.interpreter import Interpreter, Outcome, deep_stack


def run_program(program: core.Program, steps: int = 2_000_000) -> Outcome:
    """Runs the top level. Input and `Random` give their simplest values."""
    with deep_stack():
        return Interpreter(program).run(Choices({}), steps)
