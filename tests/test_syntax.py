"""Programs and interfaces: the trees, the errors, large input and the parser tables."""

from __future__ import annotations

import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.base.source import Source
from liquid.syntax import tables
from liquid.syntax import tree as t
from liquid.syntax.driver import GRAMMARS
from liquid.syntax.parser import parse_interface, parse_program
from tests.test_syntax_printer import each, reprint


def parse(text: str | bytes) -> t.File:
    return parse_program(Source("test.ml", text.encode() if isinstance(text, str) else text))


def expression(text: str) -> Any:
    (item,) = parse(text).items
    assert isinstance(item, t.Eval)
    return item.expr


def nodes(node: object) -> Iterator[Record]:
    if isinstance(node, Record):
        yield node
        node = tuple(getattr(node, field) for field in node.__match_args__)
    if isinstance(node, tuple):
        for child in node:
            yield from nodes(child)


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ("a - b - c * d ** e ** f", "(a - b) - (c * (d ** (e ** f)))"),
        ("if a then b; c", "(if a then b); c"),
        ("if a then if b then c else d", "if a then (if b then c else d)"),
        ("if a then b else c, d", "if a then b else (c, d)"),
        ("a + if b then c else d + e", "a + (if b then c else (d + e))"),
        ("a; let x = b in c; d", "a; (let x = b in (c; d))"),
        (
            "match a with A -> match b with B -> 1 | C -> 2",
            "match a with A -> (match b with B -> 1 | C -> 2)",
        ),
        ("f -1", "( - ) f 1"),
        ("- f x", "( ~- ) (f x)"),
        ("!r.x", "(!r).x"),
        ("a + b [@inline] * c", "(a + b) * c"),
        ("x :: y @ z", "(x :: y) @ z"),
        ("r := a, b", "r := (a, b)"),
        ("a.(i).(j) <- x + 1", "Array.set (Array.get a i) j (x + 1)"),
        ("s.[i]", "String.get s i"),
        ("a.{i, j} <- x", "Bigarray.Array2.set a i j x"),
        ("a.{i, j, k, l}", "Bigarray.Genarray.get a [|i; j; k; l|]"),
        ("a.M.%[i; j] <- x", "M.( .%[;..]<- ) a [|i; j|] x"),
        ("f ~x ?y", "f ~x:x ?y:y"),
        ("{ M.x; y : int }", "{ M.x = x; y = (y : int) }"),
        ("M.[ x ]", "let open M in [ x ]"),
        ("let* x and+ y in z", "let* x = x and+ y = y in z"),
        ("begin end", "()"),
        ("let f x : int = x", "let f = fun x -> (x : int)"),
        ("let[@inline] f x = x [@@a [1; (2)]] [@@@b]", "let f x = x"),
        ("function A | B, C as x -> x", "function ((A | (B, C)) as x) -> x"),
        ("type t = a -> b * c list -> d", "type t = a -> ((b * (c list)) -> d)"),
        ("""(* (* '"' *) "*)" {x|*)|x} don't *) x""", "x"),
        ('# 3 "other.ml"\r\nf\r\n  x', "f x"),
    ],
)
def test_reads_as(text: str, same_as: str) -> None:
    assert reprint(text) == reprint(same_as)


@pytest.mark.parametrize(
    ("text", "type_", "value"),
    [
        ("1_000", "int", 1000),
        ("007", "int", 7),
        ("- 1", "int", -1),
        ("0b101", "int", 5),
        ("0o17", "int", 15),
        ("0x7FFF_FFFF_FFFF_FFFF", "int", -1),
        ("4611686018427387904", "int", -(2**62)),
        ("-4611686018427387904", "int", -(2**62)),
        ("0xFFFFFFFFl", "int32", -1),
        ("3L", "int64", 3),
        ("3n", "nativeint", 3),
        ("-. 1e3", "float", "-1e3"),
        ("0x1.8p1", "float", "0x1.8p1"),
        (r"'\o101'", "char", 65),
        (r"'\''", "char", 39),
        (r'"\065\x42\n\u{e9}\q"', "string", "AB\n\xc3\xa9\\q"),
        ('"a\\\r\n   b"', "string", "ab"),
        (r'{id|"\n|}|id}', "string", r'"\n|}'),
    ],
)
def test_constants(text: str, type_: str, value: int | str) -> None:
    constant = expression(text)
    assert (constant.type, constant.value, constant.span.text) == (type_, value, text)


def test_spans_take_in_parentheses() -> None:
    call = expression("f (a.(i) + 1) begin x end")
    assert [arg.span.text for _, arg in call.args] == ["(a.(i) + 1)", "begin x end"]
    total = call.args[0][1]
    assert (total.function.span.text, total.args[0][1].span.text) == ("+", "a.(i)")


@pytest.mark.parametrize(
    ("frame", "text", "what"),
    [
        ("let o = %s", "object (s) val x = 1 method m = s#m end", "objects"),
        ("let y = f %s", "o#m", "objects"),
        ("%s let x = 1", "class ['a] c x = object inherit d x end", "classes"),
        ("let m = %s", "(module M : S with type t = int)", "first-class modules"),
        ("let x = %s + 1", "[%name f [y]]", "extension nodes"),
        ("let x = %s", "match%lwt y with _ -> z", "extension nodes"),
        ("let x = 1 %s let y = 2", "let%test _ = f x", "extension nodes"),
        ("let x = %s", "let open%e M in y", "extension nodes"),
        ("let x = %s", "{%sql|select|}", "extension nodes"),
    ],
)
def test_unsupported_covers_its_text(frame: str, text: str, what: str) -> None:
    found = [node for node in nodes(parse(frame % text)) if isinstance(node, t.Unsupported)]
    assert [(node.what, node.span.text) for node in found] == [(what, text)]


def test_interface() -> None:
    text = b"type +'a t val f : x:int -> ?y:'a -> 'a t module M = N module F (X : S) : S"
    assert each(parse_interface(Source("test.mli", text)), "\n").splitlines() == [
        "type (+'a) t",
        "val f : (x:int -> (?y:'a -> ('a) t))",
        "module M = N",
        "module F : (functor (X : S) -> S)",
    ]


@pytest.mark.parametrize(
    ("text", "position", "message"),
    [
        ("let x =\n", (1, 7), "expected an expression, found the end of the file"),
        ("let x = (1\nlet y = 2", (2, 0), "expected `)` to close the `(` on line 1, found `let`"),
        ("let f x =\n let y = 2\nlet z = 3", (3, 0), "expected `in`, found `let`"),
        ("let x = 1\nlet y = 2 in y", (2, 10), "may lack its `in` or a `;;`"),
        ("if x else y", (1, 5), "expected `then`, found `else`"),
        ("match x with 1 + 2", (1, 15), "expected `->`, found `+`"),
        ("let val = 3", (1, 4), "expected a name, found the keyword `val`"),
        ("let f (x : ) = 1", (1, 11), "expected a type, found `)`"),
        ("let x = 1)", (1, 9), "expected a definition or the end of the file, found `)`"),
        ("for i = 0 to 1 do x", (1, 19), "expected `done` to close the `do` on line 1"),
        ("x [@a (]", (1, 6), "expected `)` to close this `(`"),
        ("x (* (* *)", (1, 2), "this comment is never closed"),
        ('(* " *)', (1, 3), "this string inside a comment is never closed"),
        ('x "abc\\"', (1, 2), "this string is never closed"),
        ("{a|x|}", (1, 0), "this string is never closed: expected `|a}`"),
        ("let → = 1", (1, 4), "illegal character `→`"),
        (b"\x7fELF\0", (1, 0), "illegal character (byte 0x7F)"),
        ("4611686018427387905", (1, 0), "out of range for the type int"),
        ("0x1_0000_0000l", (1, 0), "out of range for the type int32"),
        ("12abc", (1, 0), "`12abc` is not a valid number"),
        (r'"a\256"', (1, 2), "the escape `\\256` is out of range"),
        (r"'\q'", (1, 0), "illegal escape"),
        ("M." * 101 + "x", (1, 0), "at most 100 parts"),
        ("f ~to:1", (1, 2), "`to` is a keyword"),
        ("function 1 .. 5 -> 0", (1, 9), "from one character to another"),
    ],
)
def test_errors(text: str | bytes, position: tuple[int, int], message: str) -> None:
    with pytest.raises(InputError) as caught:
        parse(text)
    span = caught.value.diagnostic.span
    assert message in caught.value.diagnostic.message
    assert span.source.position(span.start) == position


def test_damaged_programs_fail_cleanly() -> None:
    program = b"""(*@ val f : x:int -> {v:int | 0 <= v < x} *) type 'a t = A of {x : 'a} | B
        let%e[@a] rec f ?(y = 0x1F) = function 'a'..'\\n' -> "s\\065".[0] | _ -> M.(a.%{1.5})"""
    rng = random.Random(0)
    rejected = 0
    for _ in range(1500):
        cut = rng.randrange(len(program))
        patch = rng.choice([rng.randbytes(1), bytes(rng.choices(program, k=2))])
        text = program[:cut] + patch + rng.choice([b"", program[cut + rng.randrange(3) :]])
        try:
            parse(text)
        except InputError as error:
            rejected += 1
            assert 0 <= error.diagnostic.span.start <= error.diagnostic.span.end <= len(text)
            assert "expected ," not in str(error)
    assert rejected > 750


def test_long_chains_are_flat() -> None:
    assert len(expression("[" + "1; " * 10_000 + "]").items) == 10_000
    assert len(expression("1 :: " * 10_000 + "rest").items) == 10_000
    block = expression("let x = 1 in f x; " * 2_500 + "x")
    assert [type(item) for item in block.items] == [t.Let, t.Eval] * 2_500
    arms = expression("function " + "| 0 " * 1_000 + "-> 0" + "| 1 -> 1" * 999).arms
    assert (len(arms), len(arms[0].pattern.alternatives)) == (1_000, 1_000)


def test_deep_nesting_needs_no_recursion() -> None:
    assert expression("(" * 10_000 + "x" + ")" * 10_000).path == ("x",)


@pytest.mark.parametrize("name", tables.NAMES)
def test_tables_are_up_to_date(name: str) -> None:
    fresh = tables.build(tables.grammar_text(name)) == Path(GRAMMARS, f"{name}.table").read_text()
    assert fresh, "run `python -m liquid.syntax.tables`"


@pytest.mark.parametrize(
    ("grammar", "conflict"),
    [('s: s "+" s | "x"', "shift/reduce on +"), ('s: a | b\na: "x"\nb: "x"', "reduce/reduce")],
)
def test_conflicts_fail_the_build(grammar: str, conflict: str) -> None:
    with pytest.raises(tables.ConflictError, match=conflict):
        tables.build(f"//% start s\n{grammar}\n")


def test_parsing_imports_nothing_slow() -> None:
    script = (
        "import sys; from liquid.base.source import Source; from liquid.syntax import parser;"
        "parser.parse_program(Source('', b'(*@ val x : int *) let x = 1'));"
        "print(*{'lark', 'dataclasses', 'inspect', 'json'} & set(sys.modules))"
    )
    root = Path(__file__).parent.parent
    assert subprocess.check_output([sys.executable, "-S", "-c", script], cwd=root).strip() == b""
