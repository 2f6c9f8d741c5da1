"""Finding the refs that are made together, and that only closures share.

`let data = ref [||] and size = ref 0` is a record in all but name, as long as neither ref is used
as a value. Then every write to them is in sight, and can uphold an invariant between them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise

from liquid.core import tree as core
from liquid.core.analysis.refs import active, makes_ref
from liquid.core.walk import children, everything, nodes_within
from liquid.typed.tree import Binder

MAX_COMPANIONS = 6

Access = core.Read | core.Write | core.Step


def companions(
    program: core.Program,
    exposed: Collection[Binder] = (),
    files: Sequence[Sequence[core.Definition]] = (),
) -> list[list[Binder]]:
    """Each group in order of creation. Code outside the program may write the `exposed` refs.

    No group spans two of the `files`, since a third may be linked between them.
    """
    every = everything(program)
    accessed = {target_of(each) for each in every if isinstance(each, Access)}
    aliased = {each.target for each in every if isinstance(each, core.Use) and each not in accessed}
    unfit = {*aliased, *exposed, *program.local_refs}
    sequences = [each.statements for each in every if isinstance(each, core.Block)]
    for file in files or [program.definitions]:
        for _, run in groupby(file, lambda d: (d.enclosing_functors, d.span and d.span.source)):
            sequences.append(tuple([each for definition in run for each in definition.statements]))
    return [run for each in sequences for run in _runs(each, unfit) if len(run) > 1]


def joint_writes(program: core.Program) -> Iterator[tuple[Access, Access]]:
    """Pairs of writes between which nothing runs, as in `data := [||]; size := 0`."""
    for block in [each for each in everything(program) if isinstance(each, core.Block)]:
        steps = [each.value if isinstance(each, core.Let) else None for each in block.statements]
        for first, second in pairwise([*steps, block.result]):
            if (
                isinstance(first, core.Write | core.Step)
                and isinstance(second, core.Write | core.Step)
                and not active(children(second))
            ):
                yield first, second


def target_of(access: Access) -> core.Expr:
    return access.ref if isinstance(access, core.Step) else access.record


def _runs(
    statements: Sequence[core.Statement], unfit: Collection[object]
) -> Iterator[list[Binder]]:
    """A closure that is made before the last ref would write the others without regard to it."""
    run: list[Binder] = []
    for statement in statements:
        if run and (len(run) == MAX_COMPANIONS or _captures(statement, run)):
            yield run
            run = []
        match statement:
            case core.Let(Binder() as ref, value) if makes_ref(value):
                run += [] if ref in unfit or ref.declared else [ref]
    yield run


def _captures(statement: core.Statement, refs: Collection[Binder]) -> bool:
    nodes = nodes_within([value for _, value in core.bindings(statement)])
    closures = nodes_within([each for each in nodes if isinstance(each, core.Lambda | core.Delay)])
    return any(isinstance(each, core.Use) and each.target in refs for each in closures)
