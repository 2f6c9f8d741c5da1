"""Witnesses, types, hovers and the other commands, on programs that the compiler has typed."""

import json
import re
import shutil
from pathlib import Path

import pytest
from library_ocaml import is_ocaml_5, needs_ocaml, run_in, run_on
from test_programs import assert_fails

import liquid
from liquid import cli
from liquid.lsp.snapshot import Snapshot
from liquid.syntax.tokens import value_name

pytestmark = needs_ocaml

INTERNAL = re.compile(r"%[a-z]{4}|#unit|#predef|[a-z]#\d|__ocaml|``")
STACK = """class ['a] stack = object
  val mutable items : 'a list = []
  method push x = items <- x :: items
  method top = match items with x :: _ -> x | [] -> raise Not_found
end
"""
GADT = "type _ ty = Int : int ty | Str : string ty | Pair : 'a ty * 'b ty -> ('a * 'b) ty\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def checked(text, name="program.ml", **options):
    Path(name).write_text(text)
    (report,) = liquid.check(name, front_end="ocaml", **options).files
    assert not report.errors and not report.unsupported
    return report


@pytest.mark.parametrize(
    ("text", "call"),
    [
        (
            "module M = struct class c n = object method m i = 1 / (n lor i) end end",
            "let r1 = new M.c 0 in r1#m 0",
        ),
        (
            "let o = object val mutable n = 0 method tick = n <- n + 1; assert (n < 2) end",
            "o#tick; o#tick",
        ),
        (
            "class c = object method m = 0 end let f (o : c) = 1 / o#m let g () = new c",
            "let r1 = g () in f r1",
        ),
        (STACK + "let r = new stack let put s = s#push let f x = put r x; r#top.[0]", 'f ""'),
        (
            GADT
            + "let f : type a. a ty -> a -> char = function Str -> fun s -> s.[0] | _ -> exit 0",
            'f Str ""',
        ),
        (
            "type t = T : 'a * ('a -> int) -> t let f (T (x, g)) = 1 / g x",
            "f (T (0, (fun _ -> 0)))",
        ),
        (
            "type t = { id : 'a. 'a list -> 'a list } let make () = { id = fun _ -> [] }"
            " let f r = List.hd (r.id [1])",
            "let r1 = make () in f r1",
        ),
    ],
)
def test_a_witness_fails_under_ocaml(text, call, tmp_path):
    (check,) = checked(text).findings
    assert check.witness.call == call
    assert_fails(Path("program.ml"), check.witness.setup, call, tmp_path)


def test_a_witness_spells_a_keyword_as_a_raw_identifier():
    assert [value_name(name) for name in ("M.let", "mod", "letter")] == [
        r"M.\#let",
        "( mod )",
        "letter",
    ]


def test_a_default_before_a_bare_unpacking_is_not_proved():
    text = """module type S = sig end
let size = ref 1
let f : ?n:int -> (module S) -> unit -> int = fun ?(n = !size) (module M) () -> 1 / n
let () = let later = f (module List) in size := 0; ignore (later ())
"""
    assert liquid.check(text=text, front_end="ocaml").files[0].verdict != "safe"


def test_a_compiler_that_cannot_be_served_leaves_the_built_in_front_end(
    tmp_path, monkeypatch, capsys
):
    """This one says that it is newer than it is, so the exporter does not fit its libraries."""
    real, newer = shutil.which("ocamlc"), tmp_path / "ocamlc"
    newer.write_text(f'#!/bin/sh\n[ $1 = -config ] && echo version: 9.9 || exec "{real}" "$@"\n')
    newer.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    Path("program.ml").write_text("let first a = a.(0)")
    assert cli.run(["check", "--front-end", "ocaml", "program.ml"]) == 1
    shown = " ".join(capsys.readouterr().out.split())
    assert "OCaml 9.9 cannot build the exporter" in shown and "unsafe" in shown


def test_a_class_may_be_named_as_the_entry():
    text = "module M = struct class c = object method m = 1 / 0 end end let f x = 1 / x"
    (check,) = checked(text, entries=["M.c"]).findings
    assert check.witness.call == "let r1 = new M.c in r1#m"


def test_a_callback_may_perform_an_effect(tmp_path):
    if not is_ocaml_5():
        pytest.skip("effects need OCaml 5")
    text = """type _ Effect.t += Tick : unit Effect.t
let run f = let n = ref 0 in
  Effect.Deep.try_with f (fun () -> Effect.perform Tick) { effc = fun (type a) (e : a Effect.t) ->
    match e with
    | Tick -> Some (fun (k : (a, unit) Effect.Deep.continuation) ->
        incr n; assert (!n < 2); Effect.Deep.continue k ())
    | _ -> None }
"""
    (check,) = checked(text).findings
    assert_fails(Path("program.ml"), check.witness.setup, check.witness.call, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "class virtual c = object method m = 1 / 0 end",
        "class c = object method private m = 1 / 0 end",
        "class c : object end = object method private m = 1 / 0 end",
        "let o = (object method m = 1 / 0 end :> < >)",
        "let f o = 1 / o#m let g () = object end",
        "module type S = sig val k : int end let f (module M : S) = 1 / M.k",
        GADT + "let f (_ : float ty) = 1 / 0",
    ],
)
def test_no_witness_is_ill_typed(text):
    assert [check.status for check in checked(text).findings] == ["unproved"]


@pytest.mark.parametrize("name", ["my-tool.ml", "two.parts.ml", "stdlib.ml"])
def test_a_file_keeps_its_checks_whatever_its_name(name):
    assert checked("let f a = a.(1)", name).verdict == "unsafe"


EVERYTHING = f"""{STACK}{GADT}class buffer size = object (self)
  val data = Array.make (abs size land 7) 0
  val mutable pos = 0
  method put x = data.(pos) <- x; pos <- pos + 1; self#next
  method next = {{< pos = 1 >}}
  initializer pos <- 0
end
class big = object inherit buffer 4 as super method! put x = super#put (x + 1) end
module type S = sig val k : int end
let size o = abs o#size
let lift (o : #buffer) = o
let strings () = let s = new stack in s#push "a"; s
let pack k = (module struct let k = k end : S)
let unpack (module X : S) = max X.k 0
let rec first : type a. a ty -> a -> int = fun t v ->
  match t with Int -> v | Str -> 0 | Pair (x, _) -> first x (fst v)
let rec ones = 1 :: ones
module rec A : sig val f : int -> int end = struct let f n = if n > 0 then A.f (n - 1) else 0 end
"""


def test_printed_types_can_be_pasted_back():
    types = checked(EVERYTHING, types=True).types
    assert {each.name: each.ml for each in types}["strings"] == "unit -> string stack"
    vals = [f"val {value_name(each.name)} : {each.refined}\n" for each in types]
    Path("program.mlq").write_text("".join(vals))
    assert {check.kind for check in checked(EVERYTHING, ideal=True).findings} == {"index"}


@pytest.mark.parametrize(
    "command",
    [
        "check --types --trace program.ml",
        "check --format html program.ml",
        "check --format sarif program.ml",
        "explain program.ml:10",
        "horn --format dot program.ml",
    ],
)
def test_no_internal_name_is_shown(command, capsys):
    Path("program.ml").write_text(EVERYTHING)
    assert cli.run(command.split()) in (0, 1)
    printed = capsys.readouterr().out
    assert "data.(pos)" in printed or "index" in printed
    assert not INTERNAL.findall(printed)


def test_an_unsaved_buffer(tmp_path):
    path = str(tmp_path / "program.ml")
    snapshot = Snapshot({path: EVERYTHING})
    (report,) = snapshot.findings(path)
    assert [check.location.line for check in report.findings] == [10]
    for place, shown in {
        "0\n  method put": "{v:int | v = 0}",
        "self#next": "< .. >",
        "val data": "buffer",
        "x (fst": "x : 'a ty",
    }.items():
        assert snapshot.hover(path, EVERYTHING.index(place)).text == shown
    assert "new big" not in snapshot.exported(path)


def test_a_buffer_that_does_not_compile(tmp_path):
    path = str(tmp_path / "program.ml")
    text = "let f a = a.(1)\nlet o = object method m = 1 + true end\n"
    (report,) = Snapshot({path: text}).findings(path)
    assert [check.kind for check in report.checks] == ["index"]
    (warning,) = report.warnings
    assert "OCaml rejects" in warning.text and warning.location.excerpt[1] == "true"


def test_optimize_rewrites_methods(tmp_path):
    text = """class c n = object
  val cells = Array.make (n land 7) 1
  method get i = if 0 <= i && i < Array.length cells then cells.(i) else 0
  method at i = cells.(i)
end
open String
let head s = if length s > 0 then get s 0 else ' '
let () = let o = new c 2 in Printf.printf "%d %d %c" (o#get 1) (o#get 2) (head "a"); exit (o#at 2)
"""
    Path("program.ml").write_text(text)
    assert cli.run("optimize program.ml -o out.ml".split()) == 0
    result = Path("out.ml").read_text()
    expected = text.replace("then cells.(i)", "then Array.unsafe_get cells i")
    assert result.startswith(expected.replace("then get", "then unsafe_get"))
    before, after = (run_on(tmp_path / "run.ml", each, "ocaml") for each in (text, result))
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr) != ("", "")


@pytest.mark.skipif(not shutil.which("dune"), reason="dune is not installed")
def test_a_dune_project(tmp_path, capsys):
    first = "let first a = if Array.length a > 0 then a.(0) else 0\n"
    for name, text in {
        "dune-project": "(lang dune 2.0)",
        "geo/dune": "(library (name geo)) (ocamllex lexer)",
        "geo/shape.ml": "type t = Dot | Line of int\nlet size = function Dot -> 0 | Line n -> n",
        "geo/grid.ml": f"{first}let at () = [|1|].(Shape.size Dot)",
        "geo/lexer.mll": "rule token = parse _ as c { 1 / Char.code c }",
        "use/dune": "(library (name use) (libraries geo) (preprocess (action"
        r' (progn (echo "# 1 \"%{input-file}\"\n") (cat %{input-file})))))',
        "use/user.ml": f"{first}let dot = Geo.Shape.Dot",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    built = run_in(tmp_path, "dune", "build", "--root", ".", "@check")
    assert built.returncode == 0, built.stderr

    def printed(command):
        assert cli.run(command.split()) in (0, 1)
        return capsys.readouterr().out

    files = json.loads(printed("check --types --format json"))["files"]
    types = {each["name"]: each["ml"] for file in files for each in file["types"]}
    assert types.keys() == {"size", "first", "at", "token", "dot"}
    assert types["dot"] == "Geo.Shape.t"
    assert len(json.loads(printed("check --format sarif"))["runs"][0]["results"]) == 1
    assert "(set-logic HORN)" in printed("horn geo/grid.ml")
    # It knows `Shape` only by its interface.
    assert "1 check removed, 1 kept" in printed("optimize geo/grid.ml -o grid.txt")
    assert "through a preprocessor" in printed("optimize use/user.ml -o user.txt")
