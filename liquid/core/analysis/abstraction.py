"""Which abstract and private types have values that clients can get only from entries.

Such a type can have an inferred invariant, since generation sees all that entries take and give.
Either each item of its signature that mentions it is an entry, or it leaves the program only
through entries.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from liquid.core import tree as core
from liquid.core.walk import nodes_of
from liquid.typed import tree as typed
from liquid.typed import types as ml
from liquid.typed.crossings import Mentions, mentioned
from liquid.typed.type_identity import origin
from liquid.typed.types import Arrow, Con, Constructor, Type, TypeDecl, expand

Sealed = dict[TypeDecl, Collection[Type]]  # each with the types of the entries that it crosses by


def sealed_types(
    program: core.Program, files: Sequence[typed.Program], entries: Sequence[Type]
) -> Sealed:
    uses = [each for each in ml.all_within(entries, reveal=False) if isinstance(each, Con)]
    hidden = {each.decl for each in uses if _hides_construction(each.decl)}
    # To a client, `F (X).t` is one type, however many times the functor is applied.
    passed_on = mentioned(*[type for file in files for type in file.passed_on])
    copies = Counter(map(origin, mentioned(*entries) | passed_on))
    copies.update([origin(each) for file in files for each in file.known_outside])
    # What is inferred of the order of a type variable's values is no use at `string`, say.
    narrowed = {
        each.decl
        for each in uses
        if program.compared and not all(isinstance(expand(arg), ml.TypeVar) for arg in each.args)
    }
    exposed = set(entries)
    candidates = {d for d in hidden - narrowed if d.crossings and copies[origin(d)] == 1}
    whole = {each for each in candidates if exposed.issuperset(each.crossings)}
    inside = set[TypeDecl]()
    if candidates - whole:
        leaking = set(map(origin, passed_on | _leaking(program, files, hidden)))
        inside = {each for each in candidates & _made_by(entries) if origin(each) not in leaking}
    # The program has more values of a type that is only kept inside than clients do, so with them
    # it can get more from a signature's entries.
    while fed := {each for each in whole if mentioned(*each.crossings) & (inside - whole)}:
        whole -= fed
    return dict.fromkeys(inside, exposed) | {each: each.crossings for each in whole}


def client_signature(type: Type) -> list[Type]:
    """The parameters that a client sees, and then the result."""
    arrow = expand(type)
    return [arrow.param, *client_signature(arrow.result)] if isinstance(arrow, Arrow) else [type]


def _hides_construction(decl: TypeDecl) -> bool:
    """Whether a signature keeps clients from making values of a type that the program defines."""
    if not isinstance(decl.hidden, Con) or not decl.private and (decl.constructors or decl.fields):
        return False
    own = decl.hidden.decl
    return bool(own.manifest or own.hidden or own.constructors or own.fields)


def _made_by(entries: Sequence[Type]) -> set[TypeDecl]:
    """The types that some entry returns without being given one. A client can get no other."""
    signatures = map(client_signature, entries)
    within = Mentions().of
    return {d for *params, result in signatures for d in within(result) - within(*params)}


def _leaking(
    program: core.Program, files: Sequence[typed.Program], every: set[TypeDecl]
) -> set[TypeDecl]:
    """The types that can pass the edge of the program other than through what it exports."""
    if any(file.unsupported for file in files):
        return every
    nodes = []
    for each in program.definitions:
        nodes += (own := nodes_of(*each.statements))
        if any(isinstance(node, core.Unchecked) and node.span for node in own):
            return every
    heads = [node.head for node in nodes if isinstance(node, core.Construct | core.Payload)]
    exceptions = [each for each in heads if isinstance(each, Constructor) and each.owner is ml.EXN]
    return mentioned(
        *[arg for each in exceptions for arg in each.args],
        *[each.type for each in program.externals],  # a library functor's may mention them too
    )
