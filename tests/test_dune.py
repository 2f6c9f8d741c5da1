"""Projects that dune has built: what is read, what counts as an entry, and what is out of date."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from library_ocaml import needs_ocaml

import liquid
from liquid import cli

pytestmark = [
    needs_ocaml,
    pytest.mark.skipif(not shutil.which("dune"), reason="dune is not installed"),
]

ADVICE = "dune build @check"
LIBRARY = "(library (name l))"
GET = "let get a i = a.(i)\n"
OBJECT = "let o = object method m x = 1 / x end\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DUNE_CACHE", "disabled")


def write(files):
    for name, text in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            path.unlink()
        else:
            path.write_text(text)


def project(files):
    write({"dune-project": "(lang dune 2.9)\n(using menhir 2.0)\n", **files})
    write({"dune-workspace": "(lang dune 2.9)\n(env (_ (flags (:standard -w -a))))\n"})


def dune(*targets):
    command = ["dune", "build", "--root", ".", *targets]
    return subprocess.run(command, capture_output=True, text=True)


def build(files):
    project(files)
    done = dune()
    assert done.returncode == 0, done.stderr


def backdate():
    """The times of files can be as coarse as the gap between a build and an edit."""
    for each in [Path(), *Path().iterdir(), *Path("_build").iterdir()]:
        os.utime(each, ns=(each.stat().st_mtime_ns - 10**9,) * 2)


def check(*paths, **options):
    report = liquid.check(*(paths or ["."]), **options)
    return {os.path.normpath(each.path): each for each in report.files}


def failing(reports):
    """The files that have a failing check. All were read whole, through the compiler."""
    for each in reports.values():
        assert each.compiler and not (each.errors or each.unsupported), each
    places = [finding.location for each in reports.values() for finding in each.findings]
    return sorted([os.path.normpath(each.path) for each in places])


def out_of_date(reports):
    return [
        path for path, each in reports.items() if any(ADVICE in e.text for e in each.unsupported)
    ]


def require(*packages):
    for package in packages:
        query = ["ocamlfind", "query", package]
        if not shutil.which("ocamlfind") or subprocess.run(query, capture_output=True).returncode:
            pytest.skip(f"{package} is not installed")


CALCULATOR = {
    "lib/dune": """(ocamllex lexer) (menhir (modules parser))
        (library (name calc) (libraries base lwt)
          (preprocess (per_module ((pps ppx_deriving.show) syntax))))""",
    "lib/syntax.mli": "type t = Number of int | Sum of t * t [@@deriving show]",
    "bin/dune": "(executable (name main) (libraries calc cmdliner))",
    "test/dune": "(test (name cases) (libraries calc))",
}
# Each file, with what stands for `BUG` in it: first the slip, then its repair.
PLANTED = {
    "lib/lexer.mll": (
        """{ let weights = [| 1; 2; 3 |] }
        rule token = parse
          | ['0'-'9'] as c { Parser.NUMBER weights.(Char.code c mod BUG) }
          | '+' { Parser.PLUS } | '/' { Parser.SLASH } | eof { Parser.EOF }""",
        "4",
        "3",
    ),
    "lib/parser.mly": (
        """%token <int> NUMBER
        %token PLUS SLASH EOF
        %start <Syntax.t> main
        %%
        main: e = sum EOF { e }
        sum: a = atom { a } | a = sum PLUS b = atom { Syntax.Sum (a, b) }
        atom:
          | n = NUMBER { Syntax.Number n }
          | n = NUMBER SLASH d = NUMBER { Syntax.Number (if d BUG 0 then n / d else 0) }""",
        ">=",
        ">",
    ),
    "lib/syntax.ml": (
        """let names = [| "zero"; "one"; "two" |]
        let name n = if 0 <= n && n BUG 3 then names.(n) else "many"
        type t =
          | Number of (int[@printer fun f n -> Format.pp_print_string f (name n)])
          | Sum of t * t
        [@@deriving show]""",
        "<=",
        "<",
    ),
    "lib/later.ml": (
        """open Lwt.Syntax
        let element table promise =
          let* i = promise in
          Lwt.return (if 0 <= i && i BUG Array.length table then table.(i) else 0)""",
        "<=",
        "<",
    ),
    "lib/stats.ml": (
        """open Base
        let mean l =
          let total = List.fold l ~init:0 ~f:( + ) and count = List.count l ~f:(fun n -> n > 0) in
          Stdlib.(if count BUG 0 then total / count else 0)""",
        ">=",
        ">",
    ),
    "bin/main.ml": (
        """open Cmdliner
        let run width = if BUG <= width && width < 80 then print_string (String.make width '-')
        let term = Term.(const run $ Arg.(value & opt int 8 & info [ "width" ]))""",
        "-1",
        "0",
    ),
    "test/cases.ml": (
        """let cases = [| "1+2"; "4/2" |]
        let parse text = Calc.Parser.main Calc.Lexer.token (Lexing.from_string text)
        let () = for i = 0 to BUG do print_string (Calc.Syntax.show (parse cases.(i))) done""",
        "2",
        "1",
    ),
}


def test_a_project_with_generators_and_libraries():
    require("menhirLib", "ppx_deriving", "lwt", "base", "cmdliner")
    build(CALCULATOR | {path: text.replace("BUG", e) for path, (text, e, _) in PLANTED.items()})
    assert failing(check(".", "test", discover=False)) == sorted(PLANTED)
    build({path: text.replace("BUG", e) for path, (text, _, e) in PLANTED.items()})
    reports = check(".", "test")
    assert failing(reports) == [] and reports.keys() == PLANTED.keys()
    assert all(each.checks for each in reports.values())
    assert reports["lib/lexer.mll"].entries == ("weights", "token")


def test_stanzas_decide_the_entries_and_the_files():
    build(
        {
            "dune": "(vendored_dirs vendor)",
            "open/dune": "(library (name o) (private_modules inner))",
            "open/outer.ml": GET + "let first () = get [| 1 |] 0 + Inner.get [| 1 |] 0",
            "open/inner.ml": GET,
            "open/unused.mll": "no stanza names this",
            "main/dune": "(library (name m))",
            "main/m.ml": "module Shown = Shown let first () = Hidden.get [| 1 |] 0",
            "main/shown.ml": GET,
            "main/hidden.ml": GET,
            "bin/dune": "(executable (name e) (libraries v))",
            "bin/e.ml": "let () = print_int (Helper.get [| 1 |] 0 + V.get [| 1 |] 0)",
            "bin/helper.ml": GET,
            "vendor/dune": "(library (name v))",
            "vendor/v.ml": GET,
            "checks/dune": "(test (name t))",
            "checks/t.ml": "let () = assert false",
        }
    )
    reports = check()
    assert failing(reports) == ["main/shown.ml", "open/outer.ml"]
    assert {os.path.dirname(each) for each in reports} == {"open", "main", "bin"}
    assert any("V.get" in each for each in reports["bin/e.ml"].assumptions)
    assert failing(check("main/hidden.ml")) == []
    assert failing(check("checks")) == ["checks/t.ml"]
    assert failing(check(exclude=["open", "*/shown.ml"])) == []


def test_a_precondition_binds_callers_though_its_file_is_not_reported():
    build(
        {
            "lib/dune": LIBRARY,
            "lib/l.ml": "(*@ val inverse : {v:int | v > 0} -> int *)\nlet inverse x = 1 / x",
            "bin/dune": "(executable (name e) (libraries l))",
            "bin/e.ml": "let () = print_int (L.inverse 0)",
        }
    )
    assert failing(check("lib")) == []
    assert failing(check("bin")) == ["bin/e.ml"]


def test_copied_and_preprocessed_code_keeps_its_checks():
    build(
        {
            "dune": """(copy_files shared/one.ml) (rule (copy shared/two.ml renamed.ml))
                (library (name l)
                  (libraries (select clock.ml from (-> clock.any.ml) (unix -> clock.unix.ml)))
                  (preprocess (per_module ((action (run sed s/1/0/ %{input-file})) edited))))""",
            "l.ml": "let f n = One.f n + Renamed.f n + Clock.f n + Edited.f ()",
            "shared/one.ml": "let f n = 2 / n let g () = f 1",
            "shared/two.ml": "let f n = 2 / n let g () = f 1",
            "clock.any.ml": "let f n = 2 / n let g () = f 1",
            "clock.unix.ml": "let f n = n",
            "edited.ml": "let f () = 2 / 1",
        }
    )
    reports = check()
    assert not reports.pop("clock.unix.ml").compiler
    edited = "_build/default/edited.pp.ml"
    assert failing(reports) == [edited, "clock.any.ml", "shared/one.ml", "shared/two.ml"]
    write({"shared/two.ml": "let f n = n"})
    assert out_of_date(check()) == ["l.ml", "shared/two.ml"]


def test_merged_grammars_are_one_module():
    require("menhirLib")
    build(
        {
            "dune": LIBRARY + "(menhir (merge_into parser) (modules top atoms))",
            "top.mly": "%token <int> N\n%start <int> main\n%%\nmain: n = atom { n }\n",
            "atoms.mly": "%%\n%public atom: n = N { 2 / n }\n",
        }
    )
    for path in ".", "top.mly", "atoms.mly":
        assert failing(check(path)) == ["atoms.mly"]


SMALL = {
    "dune": LIBRARY + "(rule (with-stdout-to made.ml (cat text)))",
    "text": "let k = 1",
    "a.ml": "let n = 1 let m = 0",
    "a.mli": "val n : int",
    "b.ml": "let f () = 1 / A.n",
    "c.ml": "let g () = 1 / Made.k",
    "d.ml": "let alone = 0",
}


def test_a_tree_is_out_of_date_until_dune_has_run():
    build(SMALL)
    for change, stale, bugs in [
        ({"a.mli": "val n : int val m : int"}, {"a.ml", "b.ml"}, []),
        ({"a.mli": None}, {"a.ml", "b.ml"}, []),
        ({"e.ml": "let h = 1"}, {"e.ml"}, []),
        ({"dune": SMALL["dune"] + "; edited"}, {"a.ml", "b.ml", "c.ml", "d.ml", "e.ml"}, []),
        ({"text": "let k = 0"}, {"c.ml"}, ["c.ml"]),
        ({"a.ml": "let n = 0"}, {"a.ml", "b.ml"}, ["b.ml", "c.ml"]),
    ]:
        backdate()
        write(change)
        found = set(out_of_date(check()))
        assert found - {"c.ml"} == stale - {"c.ml"} and found >= stale, change
        assert dune("@check").returncode == 0
        assert failing(check()) == bugs, change


@pytest.mark.parametrize(
    "change", [{"list.ml": "let length _ = 0"}, {"text": "let k = 0"}, {"flags": "(-noassert)"}]
)
def test_a_file_is_out_of_date_by_others_that_it_does_not_name(change):
    build(
        {
            "dune": """(library (name l) (flags (:include flags)))
                (rule (mode promote) (action (with-stdout-to made.ml (cat text))))""",
            "flags": "(-w -a)",
            "text": "let k = 1",
            "a.ml": "let f () = 1 / Made.k + 1 / List.length [ 1 ]",
        }
    )
    assert failing(check("a.ml")) == []
    backdate()
    write(change)
    assert "a.ml" in out_of_date(check("a.ml"))


def test_a_failed_build_or_a_deleted_file_costs_only_its_users():
    build(SMALL)
    write({"a.ml": 'let n = 1 + ""'})
    assert dune("@check").returncode
    assert out_of_date(check()) == ["a.ml", "b.ml"]
    build(SMALL)
    write({"a.ml": None, "a.mli": None})
    reports = check()
    assert "b.ml" in out_of_date(reports) and not reports["d.ml"].findings
    assert not any("L__" in each.text for each in reports["b.ml"].unsupported)


def test_an_unsaved_text_is_typed_against_the_build():
    build(SMALL)
    assert failing(check("b.ml", text="let f () = 1 / (A.n - 1)")) == ["b.ml"]
    assert check("b.ml", text="let f () = A.m")["b.ml"].errors
    assert failing(check("b.ml")) == []


def test_only_the_build_flag_runs_rules(capfd):
    project({"dune": LIBRARY + '(rule (write-file made.ml "let k = 1"))', "c.ml": SMALL["c.ml"]})
    assert cli.run(["check"]) == 1 and not Path("_build").exists()
    assert ADVICE in capfd.readouterr().out
    assert cli.run(["check", "--build"]) == 0
    assert "front end: ocaml" in capfd.readouterr().out


def test_a_build_that_cannot_be_read_is_left_to_the_built_in_front_end():
    build({"dune": LIBRARY + "(ocamllex b)", "a.ml": GET, "b.mll": "rule t = parse _ { 0 }"})
    tree = Path("_build/default/.l.objs/byte/l__A.cmt")
    tree.unlink()
    tree.write_text("damaged")
    reports = check()
    assert not any(each.compiler or each.errors for each in reports.values())
    assert "cannot read _build/" in reports["a.ml"].warnings[0].text
    assert reports["a.ml"].findings and reports["b.mll"].unsupported
    shutil.rmtree("_build")
    dune()
    assert failing(check()) == ["a.ml"]


def test_loose_files_go_to_the_compiler_only_if_they_need_it():
    write({"plain.ml": GET, "a/shape.ml": OBJECT, "b/user.ml": "let f () = Shape.o#m 1"})
    reports = check()
    assert not reports.pop("plain.ml").compiler
    assert failing(reports) == ["a/shape.ml"]


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("echo version: 4.08.1", "OCaml 4.08.1 is older than 4.13"),
        ("exit 1", "does not say its version"),
        ('test "$1" = -config && echo version: 9.0.0', "OCaml 9.0.0 cannot build the exporter"),
    ],
)
def test_a_compiler_that_cannot_be_served(script, why, tmp_path, monkeypatch):
    write({"tools/ocamlc": f"#!/bin/sh\n{script}\n", "a.ml": OBJECT + GET})
    Path("tools/ocamlc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "tools"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    report = check("a.ml")["a.ml"]
    assert not report.compiler and report.unsupported and report.checks
    assert any(why in each.text for each in report.warnings)
