"""Prints a syntax tree as OCaml with every parenthesis in place, for the other syntax tests."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from liquid.base.source import Source
from liquid.syntax import tree as t
from liquid.syntax.parser import parse_program

WORD_OPERATORS = ("or", "mod", "land", "lor", "lxor", "lsl", "lsr", "asr")


class UnsupportedError(Exception):
    """The tree has a node that does not keep enough of its text to be printed."""


def show(node: Any) -> str:
    if isinstance(node, t.Unsupported):
        raise UnsupportedError(node.what)
    if isinstance(node, t.TypeOpaque):
        raise UnsupportedError("opaque types")
    if isinstance(node, t.ExceptionDecl) and "exception" not in node.span.text:
        raise UnsupportedError("type extensions")
    for printer in (expression, pattern, type_expression, declaration, module):
        if (text := printer(node)) is not None:
            return text
    raise AssertionError(node)


def each(nodes: Iterable[Any], separator: str = " ") -> str:
    return separator.join(map(show, nodes))


def optional(before: str, node: Any) -> str:
    return "" if node is None else before + show(node)


def name(*path: str) -> str:
    *modules, last = path
    is_word = last.replace("'", "").isidentifier() and last not in WORD_OPERATORS
    return ".".join([*modules, last if is_word or last in ("()", "[]") else f"( {last} )"])


def fields(pairs: Iterable[tuple[t.Path, Any]]) -> str:
    return "; ".join(f"{name(*path)} = {show(value)}" for path, value in pairs)


def constant(node: t.Constant) -> str:
    if node.type == "char":
        return f"'\\{node.value:03}'"
    if node.type == "string":
        plain = (c if c.isascii() and c.isalnum() else f"\\{ord(c):03}" for c in str(node.value))
        return f'"{"".join(plain)}"'
    text = f"{node.value}" + {"int32": "l", "int64": "L", "nativeint": "n"}.get(node.type, "")
    return f"({text})" if text[0] == "-" else text


def expression(node: Any) -> str | None:
    match node:
        case t.Constant():
            return constant(node)
        case t.Variable(path):
            return name(*path)
        case t.Apply(function, args):
            shown = " ".join(f"{label}{':' if label else ''}{show(arg)}" for label, arg in args)
            is_constructor = isinstance(function, t.Construct | t.Tag)
            return (
                f"(({show(function)}) {shown})" if is_constructor else f"({show(function)} {shown})"
            )
        case t.Param(label, bound, default):
            return f"{label}:({show(bound)}{optional(' = ', default)})" if label else show(bound)
        case t.NewType(type_name):
            return f"(type {type_name})"
        case t.Fun(params, body):
            return f"(fun {each(params)} -> {show(body)})"
        case t.Arm(matched, guard, body):
            return f"{show(matched)}{optional(' when ', guard)} -> {show(body)}"
        case t.Function(arms):
            return f"(function {each(arms, ' | ')})"
        case t.Match(scrutinee, arms):
            return f"(match {show(scrutinee)} with {each(arms, ' | ')})"
        case t.Try(body, arms):
            return f"(try {show(body)} with {each(arms, ' | ')})"
        case t.Block(items, result):
            return f"({''.join(map(step, items))}{show(result)})"
        case t.LetOperator(bindings, body):
            bound = (f"{op.path[0]} {show(b.pattern)} = {show(b.value)}" for op, b in bindings)
            return f"({' '.join(bound)} in {show(body)})"
        case t.If(condition, then, otherwise):
            return f"(if {show(condition)} then {show(then)}{optional(' else ', otherwise)})"
        case t.While(condition, body):
            return f"(while {show(condition)} do {show(body)} done)"
        case t.For(index, first, last, upward, body):
            way = "to" if upward else "downto"
            return f"(for {show(index)} = {show(first)} {way} {show(last)} do {show(body)} done)"
        case t.Tuple(items) | t.PTuple(items):
            return f"({each(items, ', ')})"
        case t.Construct(path, arg) | t.PConstruct(path, arg):
            return f"({name(*path)} {show(arg)})" if arg else name(*path)
        case t.Tag(tag, arg) | t.PTag(tag, arg):
            return f"(`{tag} {show(arg)})" if arg else f"`{tag}"
        case t.ListLiteral(items, None) | t.PList(items):
            return f"[{each(items, '; ')}]"
        case t.ListLiteral(items, tail):
            return f"({each((*items, tail), ' :: ')})"
        case t.ArrayLiteral(items) | t.PArray(items):
            return f"[|{each(items, '; ')}|]"
        case t.RecordLiteral(pairs, base):
            return f"{{{show(base) + ' with ' if base else ''}{fields(pairs)}}}"
        case t.GetField(record, field):
            return f"(({show(record)}).{name(*field)})"
        case t.SetField(record, field, value):
            return f"(({show(record)}).{name(*field)} <- {show(value)})"
        case t.Assert(condition):
            return f"(assert {show(condition)})"
        case t.Lazy(body) | t.PLazy(body):
            return f"(lazy {show(body)})"
        case t.Typed(inner, type_) | t.PTyped(inner, type_):
            return f"({show(inner)} : {show(type_)})"
        case t.Coerce(t.Typed(inner, source) as typed, type_) if typed.span is node.span:
            return f"({show(inner)} : {show(source)} :> {show(type_)})"
        case t.Coerce(inner, type_):
            return f"({show(inner)} :> {show(type_)})"
        case t.Refutation():
            return "."
    return None


def step(item: t.Item) -> str:
    if isinstance(item, t.Eval):
        return f"{show(item)}; "
    return f"{'' if isinstance(item, t.Let) else 'let '}{show(item)} in "


def pattern(node: Any) -> str | None:
    match node:
        case t.PAny():
            return "_"
        case t.PVariable(variable):
            return name(variable)
        case t.PAlias(inner, alias):
            return f"({show(inner)} as {name(alias)})"
        case t.PRange(low, high):
            return f"('\\{low:03}'..'\\{high:03}')"
        case t.PRecord(pairs):
            return f"{{{fields(pairs)}}}"
        case t.POr(alternatives):
            return f"({each(alternatives, ' | ')})"
        case t.PType(path):
            return f"#{name(*path)}"
        case t.PException(inner):
            return f"(exception {show(inner)})"
        case t.POpen(path, inner):
            return f"({name(*path)}.({show(inner)}))"
    return None


def type_expression(node: Any) -> str | None:
    match node:
        case t.TypeVariable(variable):
            return (
                f"' {variable}"
                if variable and "'" in variable
                else f"'{variable}"
                if variable
                else "_"
            )
        case t.TypeName(path, args):
            return f"({each(args, ', ')}) {name(*path)}" if args else name(*path)
        case t.TypeArrow(label, param, result):
            return f"({label.lstrip('~')}{':' if label else ''}{show(param)} -> {show(result)})"
        case t.TypeTuple(items):
            return f"({each(items, ' * ')})"
        case t.TypeAlias(inner, alias):
            return f"({show(inner)} as '{alias})"
        case t.TypeForall(names, body, abstract):
            bound = "type " + " ".join(names) if abstract else " ".join(f"'{n}" for n in names)
            return f"{bound}. {show(body)}"
        case t.TypeRow(tags, inherited, closed, required):
            cases = [*map(show, inherited), *(f"`{g}{optional(' of ', arg)}" for g, arg in tags)]
            lower = " > " + " ".join(f"`{tag}" for tag in required) if required else ""
            opening = "[<" if required is not None else "[ |" if closed else "[>"
            return f"{opening} {' | '.join(cases)}{lower} ]"
    return None


def definition(decl: t.TypeDecl, path: t.Path, sign: str = "=") -> str:
    params = ", ".join(v + (f"'{p}" if p else "_") for v, p in decl.params)
    parts = [show(decl.manifest)] if decl.manifest else []
    if decl.constructors is not None:
        parts.append("| " + each(decl.constructors, " | "))
    if decl.fields is not None:
        parts.append(f"{{{each(decl.fields, '; ')}}}")
    parts += [".."] * decl.extensible
    if decl.private:
        parts[-1] = "private " + parts[-1]
    return f" {sign} ".join([f"({params}) {name(*path)}" if params else name(*path), *parts])


def declaration(node: Any) -> str | None:
    match node:
        case t.Binding(t.PTyped(t.PVariable() as bound, type_), value) if is_bare(node):
            return f"{show(bound)} : {show(type_)} = {show(value)}"
        case t.Binding(bound, value):
            return f"{show(bound)} = {show(value)}"
        case t.Let(recursive, bindings):
            return f"let {'rec ' if recursive else ''}{each(bindings, ' and ')}"
        case t.Eval(expr):
            return show(expr)
        case t.FieldDecl(field, mutable, type_):
            return f"{'mutable ' if mutable else ''}{field} : {show(type_)}"
        case t.ConstructorDecl(constructor, args, inline, result):
            shown = f"{{{each(inline, '; ')}}}" if inline else each(args, " * ")
            if result:
                return f"{name(constructor)} : {shown}{' -> ' if shown else ''}{show(result)}"
            return f"{name(constructor)} of {shown}" if shown else name(constructor)
        case t.Types(recursive, decls):
            shown = " and ".join(definition(decl, (decl.name,)) for decl in decls)
            return f"type {'' if recursive else 'nonrec '}{shown}"
        case t.ExceptionDecl(constructor, same_as):
            return f"exception {show(constructor)}" + (f" = {name(*same_as)}" if same_as else "")
        case t.Val(value, type_, None):
            return f"val {name(value)} : {show(type_)}"
        case t.Val(value, type_, primitive):
            return f'external {name(value)} : {show(type_)} = "{primitive}"'
    return None


def is_bare(binding: t.Binding) -> bool:
    """OCaml has different trees for `let x : t = e` and `let (x : t) = e`."""
    typed = binding.pattern
    assert isinstance(typed, t.PTyped)
    inner = typed.pattern.span
    return typed.span.start == inner.start and (
        inner.text[0] != "(" or name(typed.pattern.name)[0] == "("
    )


def module(node: Any) -> str | None:
    match node:
        case t.Module(bound, body):
            return f"module {bound or '_'} = {show(body)}"
        case t.ModuleDecl(bound, type_):
            return f"module {bound or '_'} : {show(type_)}"
        case t.RecursiveModules(modules):
            shown = [f"{n} : {show(m.type)} = {show(m.module)}" for n, m in modules]
            return "module rec " + " and ".join(shown)
        case t.RecursiveSignatures(modules):
            return "module rec " + " and ".join(f"{n} : {show(type_)}" for n, type_ in modules)
        case t.ModuleTypeDecl(bound, type_):
            return f"module type {bound}{optional(' = ', type_)}"
        case t.Open(opened):
            return f"open {show(opened)}"
        case t.Include(included) | t.IncludeSignature(included):
            return f"include {show(included)}"
        case t.ModulePath(path) | t.SignaturePath(path):
            return name(*path)
        case t.Structure(items):
            return f"struct {each(items, ' ;; ')} end"
        case t.Signature(items):
            return f"sig {each(items)} end"
        case t.Functor(bound, param, body) | t.FunctorType(bound, param, body):
            return f"(functor ({optional((bound or '_') + ' : ', param)}) -> {show(body)})"
        case t.ModuleApply(functor, arg):
            return f"({show(functor)} ({optional('', arg)}))"
        case t.Sealed(sealed, type_):
            return f"({show(sealed)} : {show(type_)})"
        case t.WithType(base, path, decl, erased):
            return f"({show(base)} with type {definition(decl, path, ':=' if erased else '=')})"
        case t.WithModule(base, path, target, erased):
            sign = ":=" if erased else "="
            return f"({show(base)} with module {name(*path)} {sign} {name(*target)})"
        case t.WithSignature(base, path, target, erased):
            sign = ":=" if erased else "="
            return f"({show(base)} with module type {name(*path)} {sign} {show(target)})"
        case t.TypeOf(described):
            return f"(module type of {show(described)})"
    return None


def reprint(text: str) -> str:
    return each(parse_program(Source("test.ml", text.encode())).items, " ;; ")


def test_printing_is_stable() -> None:
    printed = reprint("let rec f ?(d = 0) = function [] -> d | x :: r -> x + f r")
    assert printed == (
        "let rec f = (fun ?d:(d = 0) -> (function [] -> d | (( :: ) (x, r)) -> (( + ) x (f r))))"
    )
    assert reprint(printed) == printed
