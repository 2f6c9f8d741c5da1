"""Measures, refined nodes and invariants, from their text to their typed forms."""

import random

import pytest
from test_annotation_syntax import annotations
from test_annotation_syntax import show as show_formula

from liquid.base.diagnostics import InputError
from liquid.base.source import Source
from liquid.driver.workspace import Project
from liquid.ml.program import infer_program
from liquid.options import Options
from liquid.syntax.parser import parse_interface, parse_program
from liquid.typed import tree as typed
from liquid.typed.printing import TypePrinter
from liquid.typed.walk import nodes

TREE = "type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree\n"
SIZE = "measure size = Leaf -> 0 | Node (l, _, r) -> 1 + size l + size r"
MIXED = """type r = {n : int; mutable m : int; p : bool * int}
type t = A | B of int * t | C of (int * bool) | D of r | E of {h : int; mutable next : t}
type g = G of (int -> int) * int
type u = int
type abstract
exception Oops
"""


def infer(text, side="", interface=None):
    items = None if interface is None else parse_interface(Source("test.mli", interface.encode()))
    return infer_program(parse_program(Source("test.ml", text.encode())), annotations(side), items)


def show(spec, printer):
    def inner(part):
        return show(part, printer)

    match spec:
        case typed.SpecPlain(type):
            return printer.show(type)
        case typed.SpecCon(decl, args):
            return " ".join([*map(inner, args), decl.name])
        case typed.SpecArrow(_, param, result):
            return f"{inner(param)} -> {inner(result)}"
        case typed.SpecTuple(items):
            return f"({' * '.join(map(inner, items))})"
        case typed.SpecNamed(name, named):
            return f"{name}:{inner(named)}"
        case typed.SpecRefined(name, base, predicate):
            return f"{{{name}:{inner(base)} | {show_formula(predicate)}}}"
    shown = [f"{c.name} of {' * '.join(map(inner, fields))}" for c, fields in spec.cases.items()]
    return f"({inner(spec.base)} with {' | '.join(shown)})"


def parameter(type, declarations="", program=TREE + MIXED):
    binder = infer(f"{program}let f _ = ()", f"{declarations} val f : {type} -> unit").exported["f"]
    return show(binder.declared.spec.param, TypePrinter())


def constructed(program):
    return [node.constructor for node in nodes(program.items) if isinstance(node, typed.Construct)]


def failure(text, side):
    with pytest.raises(InputError) as caught:
        infer(text, side)
    return caught.value.diagnostic.span.text, caught.value.diagnostic.message


# Measures


def test_a_measure_has_a_case_for_each_constructor():
    side = "measure m = | C (x, _) | B (x, _) -> x | D r -> snd r.p / 2 | E e -> e.h | _ -> 0"
    (measure,) = infer(MIXED, side).measures
    assert [(c.name, case.names) for c, case in measure.cases.items()] == [
        ("A", ()),
        ("B", ("x", "")),
        ("C", (("x", ""),)),
        ("D", ("r",)),
        ("E", ("e",)),
    ]


def test_sorts():
    side = """
        measure alias = One _ -> empty | More (_, t) -> all t
        measure forward = One b -> unknown b | More (_, t) -> ok t
        measure all = One x -> singleton x | More (x, t) -> union (singleton x) (all t)
        measure ok = One _ -> true | More (x, t) -> not (mem x (all t)) && ok t
        measure last = More (_, t) -> last t | One x -> x
        measure least = One x -> x | More (x, t) -> min x (least t)
        measure flag = Flags s -> last s
        measure single = Flags s -> is_One s
        measure len = [] -> 0 | _ :: t -> 1 + len t
        measure len = One x -> unknown x | More (_, t) -> len t"""
    program = infer("type 'a s = One of 'a | More of 'a * 'a s type f = Flags of bool s", side)
    sorts = "set bool set bool element element bool bool int int"
    assert [measure.sort for measure in program.measures] == sorts.split()


@pytest.mark.parametrize(
    ("text", "side", "interface"),
    [
        (f"(*@ {SIZE} *) {TREE} let x = Leaf", "", None),
        (f"{TREE} let x = Leaf (*@ {SIZE} *) {TREE.replace('tree', 'other')}", "", None),
        (f"type o = Leaf | Node of int (*@ {SIZE} *) {TREE} let x = Leaf", "", None),
        (f"{TREE} let x = Leaf type o = Leaf | Node of int", SIZE, None),
        (f"{TREE} (*@ {SIZE} *) let x = Leaf", SIZE.replace("=", "=\n |"), "type 'a tree"),
        (f"{TREE} let x = Leaf", SIZE, TREE),
        (f"module M : sig end = struct {TREE} (*@ {SIZE} *) let x = Leaf end", "", None),
        (f"module M : sig end = struct {TREE} let x = Leaf end", SIZE, None),
        (f"module M : sig {TREE} end = struct {TREE} end open M let x = Leaf", SIZE, None),
        (
            f"module M : sig type 'a tree end = struct {TREE} let x = Leaf end",
            SIZE.replace("Leaf", "M.Leaf"),
            None,
        ),
        (f"let f () = let module M = struct {TREE} (*@ {SIZE} *) end in ignore M.Leaf", "", None),
        (f"module F (X : sig end) = struct {TREE} let x = Leaf end", SIZE, None),
    ],
)
def test_a_measure_is_about_the_type_that_the_code_uses(text, side, interface):
    program = infer(text, side, interface)
    (measure,) = program.measures
    (leaf,) = constructed(program)
    assert measure.decl is leaf.owner
    assert leaf in measure.cases


@pytest.mark.parametrize("inline", [True, False])
def test_each_application_of_a_functor_has_the_declarations(inline):
    declarations = f"{SIZE} invariant tree(t) : size t < 9 measure n = [] -> 0 | _ -> 1"
    program = infer(
        f"""module F (X : sig end) = struct
          (*@ {declarations * inline} *) (*@ type 'a s = Node of {{v:'a | v < k}} s * k:'a * _ *)
          {TREE} (*@ val x : int s *) let x = Leaf
        end module A = F (struct end) module B = F (struct end)""",
        "" if inline else declarations,
    )
    owners = [leaf.owner for leaf in constructed(program)]
    assert [each.decl for each in program.measures if each.name == "size"] == owners
    assert [each.decl for each in program.invariants] == owners
    assert len(program.measures) == 3


def test_the_keywords_are_still_names():
    items = annotations(
        """type measure = int type invariant = measure list
        val measure : invariant:measure -> {pred:measure | pred < invariant}
        qualif A(v) : measure v = 0 qualif B(v) : max measure v = invariant
        measure a = [] -> 0 | measure :: invariant -> f measure
        measure b = | [] -> g x invariant M.t(v) : f v val x : int invariant t(v) : true"""
    )
    kinds = "Types Types Val QualifierDecl QualifierDecl Measure Measure Invariant Val Invariant"
    assert [type(item).__name__ for item in items] == kinds.split()


def test_an_unsupported_type_takes_its_declarations_with_it():
    program = infer("type t = A of [%ext]", "measure m = A -> 0")
    assert (program.measures, len(program.unsupported)) == ((), 1)


@pytest.mark.parametrize(
    ("side", "place", "message"),
    [
        ("measure m = A -> 0 | B _ | C _ -> 1", "m", "no case for `D`, `E`"),
        ("measure m = A -> 0 | A -> 1 | _ -> 2", "A", "already has a case"),
        ("measure m = _ -> 0 | A -> 1", "_", "last pattern"),
        ("measure m = _ -> 0", "m", "must name a constructor"),
        ("measure m = A -> 0 | x -> 1", "x", "must be `_`, or a constructor"),
        ("measure m = A -> 0 | [] -> 1", "[]", "has no constructor `[]`"),
        ("measure m = Z -> 0", "Z", "unbound constructor"),
        ("measure m = N.A -> 0", "N.A", "the module `N` is not known"),
        ("measure m = Oops -> 0", "Oops", "is an exception"),
        ("measure m = B x -> 0 | _ -> 1", "B x", "takes 2 argument(s), but is given 1"),
        ("measure m = C (x, y, z) -> 0 | _ -> 1", "(x, y, z)", "has 3 components"),
        ("measure m = B (x, x) -> 0 | _ -> 1", "x", "appears twice"),
        ("measure m = B (_, A) -> 0 | _ -> 1", "A", "cannot be nested"),
        ("measure m = B (x, _) | A -> x | _ -> 1", "x", "only the variables of its pattern"),
        ("measure m = B (_, t) -> t = A | _ -> true", "A", "write `is_A x`"),
        ("measure m = A -> _ | _ -> 1", "_", "only in a qualifier"),
        ("measure m = A -> [0, 1] | _ -> 1", "[0, 1]", "only in a qualifier"),
        ("measure m = A -> 1 {< +, - >} 1 | _ -> 1", "1 {< +, - >} 1", "set of operators"),
        ("measure m = B (_, t) -> m (m t) | _ -> 1", "m (m t)", "can be applied only to"),
        ("measure m = B (x, _) -> max x | _ -> 1", "max x", "takes 2 argument(s)"),
        ("measure m = B (x, _) -> 1 / x | _ -> 1", "x", "divide only by a constant"),
        ("measure m = B (x, _) -> x mod 0 | _ -> 1", "0", "divide only by a constant"),
        ("measure m = E e -> m e.next | _ -> 1", "e.next", "is mutable"),
        ("measure m = D r -> r.z | _ -> 1", "r", "has no field `z`"),
        ("measure m = D r -> fst r | _ -> 1", "r", "is not a pair"),
        ("measure m = D r -> r | _ -> 1", "r", "a measure must yield"),
        ("measure m = A -> 0 | _ -> true", "true", "elsewhere `m` yields an integer"),
        ("measure m = [] -> 0 | x :: _ -> x", "x", "elsewhere `m` yields an integer"),
        ("measure union = A -> 0 | _ -> 1", "union", "built-in"),
        ("measure m = A -> 0 | _ -> 1 measure m = A -> 1 | _ -> 1", "m", "already has a measure"),
        ("invariant r(v) : v.n < limit", "limit", "can mention only `v`"),
        ("invariant r(v) : v.z < 0", "v", "has no field `z`"),
    ],
)
def test_wrong_declarations(side, place, message):
    found = failure(MIXED + "let limit = 1", side)
    assert found[0] == place
    assert message in found[1]


def test_a_hidden_type_must_be_the_only_one_that_fits():
    text = f"module M = struct {TREE} end module N = struct {TREE} end"
    assert "`M.tree` or `N.tree`" in failure(text, SIZE)[1]


# Refined nodes

SORTED = "type 'a sorted = [] | hd:'a :: {v:'a | hd <= v} sorted"
BST = "type 'a bst = Leaf | Node of {v:'a | v < k} bst * k:'a * _"
IN_ORDER = "('a list with :: of hd:'a * {v:'a | (hd <= v)} list)"
POSITIVE = "({v:int | (0 < v)} list with :: of hd:int * {v:int | (hd <= v)} list)"


@pytest.mark.parametrize(
    ("declarations", "type", "shown"),
    [
        ("", "('a list with hd:'a :: {v:'a | hd <= v} list)", IN_ORDER),
        (SORTED, "'a sorted", IN_ORDER),
        ("type 'a list = hd:'a :: {v:'a | hd <= v} list", "'a list", IN_ORDER),
        (SORTED, "{v:int | 0 < v} sorted", POSITIVE),
        (
            "type 'a s = ('a list with hd:'a :: {v:'a | hd <= v} list)",
            "{v:int | 0 < v} s",
            POSITIVE,
        ),
        (
            "type 'p all = (int list with 'p :: _)",
            "{v:int | 0 < v} all",
            "(int list with :: of {v:int | (0 < v)} * int list)",
        ),
        (
            "type ints = {x:int | 0 < x} :: ints",
            "ints",
            "(int list with :: of x:{x:int | (0 < x)} * int list)",
        ),
        (
            BST,
            "(int bst with Node of _ * {v:_ | 0 < v} * _)",
            "((int tree with Node of {v:int | (v < k)} tree * k:int * int tree)"
            " with Node of int tree * {v:int | (0 < v)} * int tree)",
        ),
        (
            "",
            "(t with | A | B of n:int * (t with B of {v:int | v < n} * _) | D of _)",
            "(t with B of n:int * (t with B of {v:int | (v < n)} * t))",
        ),
        (
            "",
            "(t with C of n:int * {v:bool | 0 < n} | E of {v:_ | 0 < v.h})",
            "(t with C of (n:int * {v:bool | (0 < n)}) | E of {v:t.E | (0 < v#h)})",
        ),
        (
            "",
            "(g with G of f:(int -> int) * {v:int | 0 < v})",
            "(g with G of f:int -> int * {v:int | (0 < v)})",
        ),
        ("", "(t with B of _)", "t"),
        # DSolve's notation
        ("", "[(b: 'a) list . || x: 'b, rest: 'b list]", "'a list"),
        ("", "[[], [v: true, v: true]] int list", "int list"),
        (
            "",
            "[(b: int) list . || x: 'b, {r: [[], [v: x < v, v: true]] 'b list | true}]",
            "(int list with :: of x:int * r:(int list with :: of {v:int | (x < v)} * int list))",
        ),
        (
            "",
            "[[], [w: w > 0, w: true]] [s: list . || {x: int | x != 3}, r: s]",
            "((int list with :: of x:{x:int | (x <> 3)} * r:int list)"
            " with :: of {w:int | (w > 0)} * int list)",
        ),
        ("pred Big = (n) n > 9", "{int | Big}", "{v:int | (v > 9)}"),
        ("pred Big = (n) n > 9", "{v:t | Big (h(v))}", "{v:t | (h(v) > 9)}"),
    ],
)
def test_refined_nodes(declarations, type, shown):
    assert parameter(type, declarations) == shown


def test_dsolve_may_write_its_pair_either_way_round():
    for pair, inside in ("b: 'a", "'b"), ("a: 'b", "'a"):
        type = f"[({pair}) list . || x: {inside}, {{r: {inside} list | len r < 9}}]"
        program = infer("let f l g = g (List.hd l)", f"val f : {type} -> ('a -> 'b) -> 'b")
        assert TypePrinter().show(program.exported["f"].type) == "'a list -> ('a -> 'b) -> 'b"


def test_a_refined_variant_keeps_the_type_that_it_was_written_for():
    text = f"{TREE} let x = Leaf (*@ {BST} *) {TREE.replace('tree', 'other')} let y = x"
    program = infer(text, "val y : int bst")
    assert list(program.exported["y"].declared.spec.cases) == [
        constructed(program)[0].owner.constructors[1]
    ]


@pytest.mark.parametrize("signature", [TREE, "type 'a tree"])
def test_nodes_of_a_sealed_type(signature):
    program = infer(
        f"module M : sig {signature} val x : int tree end = struct {TREE} let x = Leaf end"
        " let y = M.x",
        "type 'a s = M.Node of l:'a M.tree * {v:'a | true && true} * 'a s val y : int s",
    )
    (node,) = program.exported["y"].declared.spec.cases
    assert node.owner is constructed(program)[0].owner


def test_cases_may_mention_the_programs_variables():
    program = infer("let n = 1 let x = []", "type s = {v:int | v < n} :: s val x : s")
    assert program.exported["x"].declared.free == {"n": program.exported["n"]}


@pytest.mark.parametrize(
    ("type", "place", "message"),
    [
        ("(t with B of bool * t)", "bool", "has type bool, but the constructor's has type int"),
        ("(t with B of int)", "B of int", "takes 2 argument(s)"),
        ("(t with Z)", "Z", "has no constructor `Z`"),
        ("(t with A | A)", "A", "appears twice"),
        ("(t with B of x:int * x:t)", "x:t", "appears twice"),
        ("(t with E of {h : int})", "E of {h : int}", "inline record"),
        ("(t with A : t)", "A : t", "is written `C of ...`"),
        ("(r with A)", "(r with A)", "is not a variant"),
        ("(g with G of (x:int -> int) * _)", "x:int -> int", "a function in"),
        ("(g with G of (int -> {v:int | v < 1}) * _)", "int -> {v:int | v < 1}", "a function in"),
        ("[[]] int list", "[[]] int list", "has 2 constructor(s), but this describes 1"),
        ("[[], [v: true]] int list", "[v: true]", "takes 2 argument(s)"),
        ("[(a: int, b: int) list . ||]", "(a: int, b: int) list", "takes 1 argument(s)"),
        ("[ `A of (t with A) ]", "(t with A)", "not allowed in this part"),
    ],
)
def test_wrong_nodes(type, place, message):
    found = failure(MIXED + "let f _ = ()", f"val f : {type} -> unit")
    assert found[0] == place
    assert message in found[1]


# Invariants


def test_invariants_of_one_type_are_conjoined():
    program = infer(
        """module M : sig type t end = struct
          (*@ invariant t(v) : 0 <= v.used *)
          type t = {mutable used : int; data : int array}
        end""",
        "invariant M.t(w) : w.used <= len w.data  invariant t(v) : 0 <= v.used",
    )
    (invariant,) = program.invariants
    assert (invariant.name, len(invariant.decl.fields)) == ("v", 2)
    assert show_formula(invariant.predicate) == "((0 <= v#used) && (v#used <= len(v#data)))"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("u", "is an abbreviation"),
        ("abstract", "is abstract"),
        ("Buffer.t", "is abstract"),
        ("ref", "belongs to a library"),
        ("list", "belongs to a library"),
        ("missing", "unbound type"),
    ],
)
def test_types_that_can_have_no_invariant(name, message):
    assert message in failure(MIXED, f"invariant {name}(v) : true")[1]


# Several files


def project(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.ml").write_text(text)
    return Project([str(folder / f"{name}.ml") for name in files], Options()).units


def test_each_file_lists_its_own(tmp_path):
    first, second, _ = project(
        tmp_path,
        a="type t = T (*@ measure ok = T -> true invariant t(v) : ok v *) let f x = x",
        b="type t = U of A.t (*@ measure fine = U x -> ok x *)",
        c="let broken = A.f 1 + true",
    )
    assert first.exposed
    assert ([m.name for m in first.typed.measures], len(first.typed.invariants)) == (["ok"], 1)
    assert [(m.name, m.sort) for m in second.typed.measures] == [("fine", "bool")]


def test_only_the_files_of_one_program_must_agree(tmp_path):
    measure = "(*@ measure m = [] -> {} | _ -> 0 *) let x = {}".format
    units = project(
        tmp_path, a=measure(1, 0), b=measure(1, "A.x"), c=measure(2, "A.x"), d=measure(3, 0)
    )
    assert [bool(unit.error) for unit in units] == [False, False, True, False]
    assert "already has a measure `m`" in units[2].error.message


def test_damaged_declarations_fail_cleanly():
    words = f"""pred P = ( v ) v > 0 {SIZE} {BST} invariant r ( v ) : fst v.p
        measure m = C ( x , _ ) -> x / 2 | D r -> r.n | _ -> 0 val f : ( int bst with Leaf ) ->
        [ ( b : 'a ) list . || x : 'b , [ [ ] , [ v : x < v , v : true ] ] 'b list ] ->
        {{ int | P }}""".split()
    rng = random.Random(0)
    for _ in range(600):
        damaged = list(words)
        damaged[rng.randrange(len(words))] = rng.choice(["", rng.choice(words)])
        try:
            infer(f"{TREE}{MIXED}let f _ _ = 1", " ".join(damaged))
        except InputError as error:
            assert "expected ," not in str(error)
            assert "`_BINDER" not in str(error)
