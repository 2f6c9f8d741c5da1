"""What later passes rely on in a typed tree, as a checker that the other ML tests run too."""

from __future__ import annotations

from pathlib import Path

import pytest

from liquid.base.source import Source, Span
from liquid.ml.program import infer_program
from liquid.syntax.annotations import parse_annotations
from liquid.syntax.parser import parse_interface, parse_program
from liquid.typed import tree as typed
from liquid.typed.printing import TypePrinter
from liquid.typed.types import (
    EXN,
    GENERIC,
    Arrow,
    Con,
    Constructor,
    Field,
    Row,
    Type,
    TypeVar,
    at_instance,
    is_opaque,
    parts,
    representation,
    resolve,
    substitute,
)
from liquid.typed.walk import nodes

ROOT = Path(__file__).parent.parent


def infer(text: str, side: str = "", interface: str | None = None) -> typed.Program:
    """Infers a program, and checks the result."""
    annotations = parse_annotations(Span(Source("test.mlq", side.encode()), 0, len(side)))
    items = None if interface is None else parse_interface(Source("test.mli", interface.encode()))
    program = infer_program(parse_program(Source("test.ml", text.encode())), annotations, items)
    check_tree(program)
    return program


def types_of(program: typed.Program) -> dict[str, str]:
    printer = TypePrinter()
    shown = {}
    for name, type in program.exported_types.items():
        printer.next_value()
        shown[name] = printer.show(type)
    return shown


def same(left: Type, right: Type) -> bool:
    left, right = resolve(left), resolve(right)
    if is_opaque(representation(left)) and is_opaque(representation(right)):
        return True
    if isinstance(left, Con) and isinstance(right, Con) and left.decl is right.decl:
        if all(map(same, left.args, right.args)):
            return True
        if not left.decl.manifest and not left.decl.hidden:
            return False
    match representation(left), representation(right):
        case TypeVar() as a, b:
            return a is b
        case Con() as a, Con() as b if a.decl is not b.decl:
            return False
        case Row() as a, Row() as b:
            alike = (a.tags.keys(), a.closed, a.rest) == (b.tags.keys(), b.closed, b.rest)
            return alike and all(same(t, b.tags[tag] or t) for tag, t in a.tags.items() if t)
        case a, b:
            alike = type(a) is type(b) and len(parts(a)) == len(parts(b))
            return alike and all(map(same, parts(a), parts(b)))


def _owner(member: Constructor | Field, type: Type) -> Con:
    owner = representation(type)
    assert isinstance(owner, Con) and owner.decl is member.owner and member.original is None
    assert owner.decl is EXN or member in (owner.decl.constructors or owner.decl.fields or ())
    return owner


def _check_pattern(pattern: typed.Pattern, type: Type) -> None:
    match pattern:
        case typed.PBind(binder, inner):
            assert same(binder.type, type)
            _check_pattern(inner, type)
        case typed.PConstruct(constructor, args):
            owner = _owner(constructor, type)
            for arg, declared in zip(args, constructor.args, strict=True):
                _check_pattern(arg, at_instance(declared, owner))
        case typed.PRecord(fields):
            for field, inner in fields:
                _check_pattern(inner, at_instance(field.type, _owner(field, type)))
        case typed.PTuple(items):
            for item, part in zip(items, parts(representation(type)), strict=True):
                _check_pattern(item, part)
        case typed.PCast(inner, source, target):
            assert same(source, type)
            _check_pattern(inner, target)
        case typed.POr(alternatives):
            for alternative in alternatives:
                _check_pattern(alternative, type)


def _result(function: Type, params: list[Type]) -> Type:
    for param in params:
        arrow = representation(function)
        assert isinstance(arrow, Arrow) and same(arrow.param, param)
        function = arrow.result
    return function


def check_tree(program: typed.Program) -> None:
    everything = list(nodes(program.items))
    bound = {n.binder for n in everything if isinstance(n, typed.PBind)}
    bound |= {n.index for n in everything if isinstance(n, typed.For)}
    assert bound >= set(program.exported.values())
    assert all(v.level == GENERIC and not v.link for binder in bound for v in binder.quantified)
    for node in everything:
        match node:
            case typed.Variable(target, instance, type):
                assert isinstance(target, typed.External) or target in bound
                mapping = dict(zip(target.quantified, instance, strict=bool(instance)))
                assert same(type, substitute(target.type, mapping))
            case typed.Apply(function, args, type):
                assert args and same(_result(function.type, [arg.type for arg in args]), type)
            case typed.Fun(params, body, type):
                assert params and same(_result(type, [param.type for param in params]), body.type)
                for param in params:
                    inside = parts(representation(param.type))[0] if param.default else param.type
                    _check_pattern(param.pattern, inside)
            case typed.Construct(constructor, args, type):
                owner = _owner(constructor, type)
                for arg, declared in zip(args, constructor.args, strict=True):
                    assert same(arg.type, at_instance(declared, owner))
            case typed.GetField(record, field, type):
                assert same(type, at_instance(field.type, _owner(field, record.type)))
            case typed.RecordLiteral(fields, _, type):
                for field, value in fields:
                    assert same(value.type, at_instance(field.type, _owner(field, type)))
            case typed.Tag(tag, _, type):
                row = representation(type)
                assert isinstance(row, Row) and tag in row.tags
            case typed.Match(scrutinee, arms, handlers, type):
                assert all(same(arm.body.type, type) for arm in arms + handlers)
                for arm in arms:
                    _check_pattern(arm.pattern, scrutinee.type)
            case typed.Block(_, result, type):
                assert same(result.type, type)
            case typed.Let(recursive, bindings):
                for binding in bindings:
                    _check_pattern(binding.pattern, binding.value.type)
                    assert not recursive or isinstance(binding.value, typed.Fun)


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/**/*.ml")), ids=lambda p: p.stem)
def test_benchmarks_are_well_typed(path: Path) -> None:
    assert not infer(path.read_text()).unsupported
