"""Pure, total, structurally recursive functions serve as measures, and nothing else does."""

import re

import pytest

from liquid.base.source import Source
from liquid.core.normalize import normalize
from liquid.ml.program import infer_program
from liquid.syntax import formulas as syntax
from liquid.syntax.parser import parse_program
from liquid.typed.types import LIST

TREE = "type 'a t = L | N of 'a t * 'a * 'a t * int\n"


def measures_of(text):
    return normalize(infer_program(parse_program(Source("program.ml", text.encode())))).measures


def written(formula):
    match formula:
        case syntax.Literal(value):
            return str(value).lower()
        case syntax.Name(name):
            return name
        case syntax.Unary(operator, operand):
            return f"({operator} {written(operand)})"
        case syntax.Binary((operator,), left, right):
            return f"({written(left)} {operator} {written(right)})"
        case syntax.Conditional(condition, then, otherwise):
            return f"(if {written(condition)} then {written(then)} else {written(otherwise)})"
        case syntax.Call(function, args):
            return f"{re.sub(r' #[0-9]+', '', function)}({', '.join(map(written, args))})"
        case syntax.Projection(record, field):
            return f"{written(record)}.{field}"


def cases(measure):
    return [written(case.body) for case in measure.cases.values()]


# A program, and the cases of its function `f`.
DERIVED = {
    "size": (
        TREE + "let rec f = function L -> 0 | N (l, _, r, _) -> 1 + f l + f r",
        ["0", "((1 + f(x0)) + f(x2))"],
    ),
    "helper and constant": (
        TREE + "let one = 3 - 2 let max a b = if a > b then a else b\n"
        "let rec f t = match t with L -> -1 | N (l, _, r, _) -> one + max (f l) (f r)",
        ["-1", "(1 + (if (f(x0) > f(x2)) then f(x0) else f(x2)))"],
    ),
    "measure of the whole": (
        TREE + "let h = function L -> 0 | N (_, _, _, h) -> h let f t = h t / 2",
        ["(0 / 2)", "(x3 / 2)"],
    ),
    "nested pattern": (
        "let rec f = function [] | [_] -> true | x :: y :: rest -> x <= y && f (y :: rest)",
        ["true", "((List.length(x1) = 0) || ((x0 <= field#::.0(x1)) && f(x1)))"],
    ),
    "guard": (
        "let rec f = function [] -> 0 | (k, _) :: t when k > 0 -> 1 + f t | _ :: t -> f t",
        ["0", "(if (x0_0 > 0) then (1 + f(x1)) else f(x1))"],
    ),
    "mutual recursion": (
        "type t = T of string * t list\n"
        "let rec f (T (s, k)) = String.length s + g k\n"
        "and g = function [] -> 0 | t :: r -> f t + g r",
        ["(String.length(x0) + g(x1))"],
    ),
    "inline record": (
        "type t = E | N of { n : int; next : t }\n"
        "let rec f = function E -> true | N { n; next } -> n > 0 && next <> E && f next",
        ["true", "((x0.n > 0) && ((not is_E(x0.next)) && f(x0.next)))"],
    ),
    "enumeration": (
        "type c = R | B type t = E | N of c * t let color = function E -> B | N (c, _) -> c\n"
        "let f = function E -> true | N (_, t) -> color t = B",
        ["true", "(is_E(x1) || is_B#N.0(x1))"],
    ),
    "element": (
        "type 'a t = One of 'a | More of 'a * 'a t\n"
        "let rec f = function One x -> x | More (x, t) -> min x (f t)",
        ["x0", "min(x0, f(x1))"],
    ),
    "a user's len": (
        "let len (_ : int list) = 7 let f = function [] -> 0 | _ :: t -> List.length t + len t",
        ["0", "(List.length(x1) + len(x1))"],
    ),
    "a user's constructor test": (
        TREE + "let is_L (_ : 'a t) = true let f = function N (L, _, _, _) -> true | _ -> false",
        ["false", "is_L(x0)"],
    ),
}


@pytest.mark.parametrize("name", DERIVED)
def test_a_function_is_a_measure(name):
    text, expected = DERIVED[name]
    measures = measures_of(text)
    (measure,) = [each for each in measures.all if each.name == "f"]
    assert cases(measure) == expected
    assert all(measures.named(each.name, each.decl) is each for each in measures.all)


OBSTACLES = {
    "let f = function _ :: _ -> 1": "partial match",
    'let f = function [] -> failwith "" | _ -> 1': "not an integer",
    "let f = function [] -> raise Exit | _ -> 1": "exception",
    "let f = function [] -> 0 | r :: _ -> !r": "mutable",
    "let f = function [] -> 0 | x :: _ -> 1 / x": "divides",
    "let f = function [] -> true | x :: _ -> x +. x < x": "calls `+.`",
    "let f = function [] -> true | (x : float) :: _ -> x < x": "other than integers",
    "let rec f l = match l with [] -> 0 | _ -> f l": "recursion",
    "let rec f = function x :: y :: t -> f (y :: x :: t) | _ -> 0": "recursion",
    "let n = Random.int 3 let f = function [] -> n | _ -> 0": "`n`",
    "let rec f = function [] -> 0 | _ :: t -> g t and g l = assert (l = []); 0": "calls `g`",
    "let f x = function [] -> x | _ -> 0": "more than one parameter",
    "let f = function [] -> [] | _ :: t -> t": "its result",
    "let d x = x + x let e x = d (d (d (d x))) let f l = e (e (e (List.length l)))": "too large",
}


@pytest.mark.parametrize("text", OBSTACLES)
def test_anything_else_is_not(text):
    measures = measures_of(text)
    assert measures.named("f", LIST) is None
    assert OBSTACLES[text] in measures.obstacle("f")


def test_a_name_must_be_unambiguous():
    measures = measures_of(
        "module A = struct let f = function [] -> 1 | _ -> 2 let g (_ : int list) = 0 end\n"
        "let f = function [] -> 3 | _ -> 4\n"
        "module List = struct let length = function [] -> 5 | _ -> 6 end"
    )
    assert measures.named("f", LIST) is None
    assert "more than one" in measures.obstacle("f")
    assert cases(measures.named("A.f", LIST)) == ["1", "2"]
    assert measures.named("g", LIST) is measures.named("A.g", LIST) is not None
    assert measures.named("List.length", LIST) is None
    assert len({each.name for each in measures.all}) == 4
