"""A record that is used only through its fields to separate refs, and the reverse."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from liquid.base.source import Span
from liquid.syntax import tree
from liquid.typed import tree as typed
from liquid.typed.printing import TypePrinter
from liquid.typed.types import Field
from tests.rewriting.program import Edits, Program, commute, place, within

_PLAIN_TYPES = {"int", "bool", "float", "string", "bytes", "array", "list", "option"}


def record_to_refs(program: Program) -> Iterator[str]:
    for items in _scopes(program):
        for item in items:
            match item:
                case tree.Let(
                    False, [tree.Binding(tree.PVariable() as name, tree.RecordLiteral(_, None))]
                ):
                    yield from _split(program, item, name)


def _split(program: Program, item: tree.Let, name: tree.PVariable) -> Iterator[str]:
    literal = item.bindings[0].value
    fields = _fields(program, literal)
    accesses = [program.parents[use] for use in program.uses_of(name)]
    if not (
        any(field.mutable for field in fields.values())
        and all(_is_access(program, each, name) for each in accesses)
        and not {name.name, *fields} & program.names_in_annotations
        and _in_any_order(program, [value for _, value in literal.fields])
    ):
        return
    edits = Edits(program)
    for access in sorted(accesses, key=lambda each: len(each.span.text)):
        field = fields[access.field[-1]]
        if isinstance(access, tree.SetField):
            edits.replace(access.span, f"(rw_{field.name} := ({edits.text(access.value.span)}))")
        else:
            edits.replace(access.span, f"({'!' * field.mutable}rw_{field.name})")
    bindings = []
    for (*_, label), value in literal.fields:
        field = fields[label]
        type = _plain(field.type)
        text = f"({value.span.text} : {type})" if type else f"({value.span.text})"
        bindings.append(f"rw_{label} = {'ref ' * field.mutable}{text}")
    yield edits.replace(item.span, f"let {' and '.join(bindings)}").result()


def _fields(program: Program, literal: tree.RecordLiteral) -> dict[str, Field]:
    for each in program.typed_nodes:
        if isinstance(each, typed.RecordLiteral) and place(each.span) == place(literal.span):
            return {field.name: field for field, _ in each.fields}
    return {}


def _is_access(program: Program, node: tree.Expr, name: tree.PVariable) -> bool:
    """Whether it reads or writes a field of that record, and does not store the record."""
    uses = program.uses_of(name)
    if isinstance(node, tree.SetField):
        return node.record in uses and node.value not in uses
    return isinstance(node, tree.GetField)


def refs_to_record(program: Program) -> Iterator[str]:
    """Each run of adjacent `let r = ref e` becomes one record."""
    for items in _scopes(program):
        run: list[tree.Let] = []
        for item in (*items, None):
            if _makes_refs(program, item) and _can_join(program, [*run, item]):
                run.append(item)
                continue
            if run:
                yield _join(program, run)
            run = [item] if _makes_refs(program, item) and _can_join(program, [item]) else []


def _makes_refs(program: Program, item: tree.Item | None) -> bool:
    return isinstance(item, tree.Let) and all(
        isinstance(each.pattern, tree.PVariable)
        and "ref" in each.value.span.text
        and program.callee(each.value) == "ref"
        and each.pattern.name not in program.names_in_annotations
        and (uses := program.uses_of(each.pattern))
        and all(_is_ref_access(program, use) for use in uses)
        for each in item.bindings
    )


def _is_ref_access(program: Program, use: tree.Variable) -> bool:
    call = program.parents[use]
    arity = {"!": 1, "incr": 1, "decr": 1, ":=": 2}.get(program.callee(call))
    return bool(arity) and len(call.args) == arity and call.args[0][1] is use


def _can_join(program: Program, run: list[tree.Let]) -> bool:
    bindings = [each for item in run for each in item.bindings]
    whole = _span_of(run)
    return (
        "(*@" not in whole.text
        and len({each.pattern.name for each in bindings}) == len(bindings)
        and _in_any_order(program, [each.value for each in bindings])
        and not any(
            within(use.span, whole) for each in bindings for use in program.uses_of(each.pattern)
        )
    )


def _join(program: Program, run: list[tree.Let]) -> str:
    bindings = [each for item in run for each in item.bindings]
    calls = [program.parents[use] for each in bindings for use in program.uses_of(each.pattern)]
    edits = Edits(program)
    for call in sorted(calls, key=lambda each: len(each.span.text)):
        field = f"rw_state.rw_{call.args[0][1].path[-1]}"
        match program.callee(call):
            case "!":
                text = field
            case ":=":
                text = f"{field} <- ({edits.text(call.args[1][1].span)})"
            case step:
                text = f"{field} <- {field} {'+' if step == 'incr' else '-'} 1"
        edits.replace(call.span, f"({text})")
    params, declared, values = [], [], []
    for number, binding in enumerate(bindings):
        ((_, value),) = binding.value.args
        if not (type := _plain(program.type_of(value))):
            params.append(type := f"'a{number}")
        declared.append(f"mutable rw_{binding.pattern.name} : {type}")
        values.append(f"rw_{binding.pattern.name} = ({value.span.text})")
    edits.replace(_span_of(run), f"let rw_state = {{ {'; '.join(values)} }}")
    head = f"({', '.join(params)}) " if params else ""
    return edits.insert(0, f"type {head}rw_state = {{ {'; '.join(declared)} }};;\n").result()


def _scopes(program: Program) -> list[tuple[tree.Item, ...]]:
    """The items of the file and of each block. Those of a module may be in its signature."""
    blocks = [each.items for each in program.nodes if isinstance(each, tree.Block)]
    return blocks if program.exports_everything else [program.file.items, *blocks]


def _span_of(run: list[tree.Let]) -> Span:
    return Span(run[0].span.source, run[0].span.start, run[-1].span.end)


def _in_any_order(program: Program, values: list[tree.Expr]) -> bool:
    return all(commute(*pair) for pair in combinations(map(program.effect, values), 2))


def _plain(type) -> str | None:
    """The type's text, if it can be written anywhere in the file."""
    text = TypePrinter().show(type)
    return text if set(text.split()) <= _PLAIN_TYPES else None
