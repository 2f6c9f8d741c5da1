"""Which file a name means, and what dune's files say of the code that is compiled."""

import os
from pathlib import Path

import pytest

import liquid
from liquid import cli
from liquid.base.diagnostics import InputError
from liquid.base.source import Source
from liquid.lsp.snapshot import Snapshot
from liquid.ocaml.dune import sexp

FIRST = "let first l = if List.length l > 0 then List.hd l else 0\n"
LONGER = "include Stdlib.List let length l = length l + 1\n"
SHARE = "let share d = 10 / d let five = share 2\n"
EXE = "(executable (name main))"
USER = "(executable (name main) (libraries l))"


def hiding(folder, names="(name l)"):
    """A library whose `List` comes before OCaml's."""
    return {f"{folder}/dune": f"(library {names} (wrapped false))", f"{folder}/list.ml": LONGER}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True, parents=True)
            Path(name).write_text(text)

    run({"dune-project": "(lang dune 2.9)"})
    return run


def report(path, *others, **options):
    return liquid.check(path, *others, **options).files[0]


def reasons(found):
    return " ".join(each.text for each in (*found.unsupported, *found.warnings))


def test_s_expressions():
    text = b'; no\n(a "b\\n\\065\\\n  c" (%{d:e} ()) ; no\n "\\| f\\t\n "\\> g\\t\n)h'
    assert sexp.parse(Source("dune", text)) == (
        ("a", "b\nAc", ("%{d:e}", ()), "f\t\ng\\t\n"),
        "h",
    )


@pytest.mark.parametrize("text", [b"(a", b"a)", b'(a "b)', b"(" * 100_000])
def test_a_malformed_s_expression_is_refused(text):
    with pytest.raises(InputError):
        sexp.parse(Source("dune", text))


ORDINARY = [
    {"src/dune": EXE},
    {"src/dune": "(library (name l) (libraries unix) (flags (:standard -w +a-4 -O3)))"},
    {"src/dune": "(library (name l) (preprocess future_syntax) (c_flags (:include c.sexp)))"},
    {"src/dune": EXE, "dune": "(env (dev (flags (:standard -w -9))))"},
    {"src/dune": EXE + "(rule (with-stdout-to out.txt (with-stderr-to %{null} (run ./main.exe))))"},
    {"src/dune": EXE + "(rule (targets libc%{ext_lib}) (action (run make))) (copy_files ../*.c)"},
    {"src/dune": EXE + "(rule (with-stdout-to version.ml (run git describe)))"},
    {"src/dune": EXE + "(ocamllex lexer)", "src/lexer.mll": "rule t = parse _ { () }"},
    {"src/dune": EXE + "(include dune.inc)", "src/dune.inc": "(alias (name all))"},
    {"src/dune": "(include_subdirs unqualified)" + EXE, "src/in/other.ml": ""},
    {"src/dune": EXE, "src/in/list.ml": LONGER},
    {"src/dune": "(test (name t) (modules t) (preprocess (pps p)) (flags -open P))"},
    {"src/dune": "(test (name t) (modules :standard \\ main) (flags -open P))"},
    {"src/dune": "(library (name l) (preprocess (per_module ((pps p) other))))"},
    {
        "src/dune": "(executable (name main) (libraries l))",
        "l/dune": "(library (name l))",
        "l/list.ml": LONGER,
    },
    {"src/dune": "(executable (name main) (flags (:standard -open Option)))"},
    {"src/list.ml": "let sum = List.fold_left ( + ) 0"},
    {"src/dune": "(test (name main) (flags -w -32 -g -I +str) (ocamlopt_flags -inline 9 -S))"},
    {"src/dune": EXE + "(test (name t) (modules t) (flags -unsafe))"},
    {"src/dune": USER, "dune": "(dirs :standard \\ l)", **hiding("l")},
    {"src/dune": USER, "dune": "(data_only_dirs {k,l})", **hiding("l")},
    {"src/dune": USER, "l/dune-project": "(lang dune 2.9)", **hiding("l")},
]


@pytest.mark.parametrize("files", ORDINARY, ids=str)
def test_ordinary_projects_are_proved(files, write):
    write({**files, "src/main.ml": FIRST})
    assert report("src/main.ml").verdict == "safe"


GUESSES = [
    ("name it too", {"src/list.ml": LONGER}),
    ("name it too", {"src/List.ml": LONGER}),
    ("name it too", {"src/dune": EXE, "src/list.ml": "let sum = 0"}),
    ("generated from src/list.mll", {"src/list.mll": ""}),
    ("generated from src/list.mly", {"src/list.mly": ""}),
    (
        "src/in/list.ml",
        {"src/dune": "(include_subdirs unqualified)" + EXE, "src/in/list.ml": LONGER},
    ),
    ("old/list.ml", {"dune": "(include_subdirs unqualified)" + EXE, "old/list.ml": LONGER}),
    ("src/list", {"src/dune": "(include_subdirs qualified)" + EXE, "src/list/a.ml": ""}),
    ("src/dune", {"src/dune": EXE + "(rule (targets list.ml) (action (run gen)))"}),
    ("src/dune", {"src/dune": EXE + "(rule (copy ../new.txt list.ml))"}),
    ("src/dune", {"src/dune": EXE + "(rule (action (with-stdout-to list.ml (run gen))))"}),
    ("src/dune", {"src/dune": EXE + "(copy_files# ../old/*.{ml,mli})", "old/list.ml": LONGER}),
    (
        "src/dune",
        {"src/dune": EXE + "(copy_files ../old/*)", "old/dune": "(rule (write-file list.ml x))"},
    ),
    (
        "src/dune",
        {"src/dune": "(library (name l) (libraries (select list.ml from (-> list.a.ml))))"},
    ),
    (
        "src/rules",
        {"src/dune": EXE + "(include rules)", "src/rules": "(rule (write-file list.ml x))"},
    ),
    ("from dune", {"src/dune": EXE, "dune": "(subdir src (rule (write-file list.ml x)))"}),
    ("unnamed modules", {"src/dune": EXE + "(copy_files %{project_root}/old/*.ml)"}),
    (
        "l/list.ml",
        {
            "src/dune": "(executable (name main) (libraries p.l))",
            "l/dune": "(library (name l) (public_name p.l) (wrapped false))",
            "l/list.ml": LONGER,
        },
    ),
    ("_l/list.ml", {"src/dune": USER, "dune": "(dirs :standard _l)", **hiding("_l")}),
    (
        "k/list.ml",
        {
            "src/dune": USER,
            "src/dune-project": "(lang dune 2.9)",
            **hiding("k", "(name k) (public_name l)"),
        },
    ),
    (
        "v/list.ml",
        {
            "src/dune": USER,
            "l/dune": "(library (name l) (implements v))",
            **hiding("v", "(name v)"),
        },
    ),
    (
        "v/list.ml",
        {
            "src/dune": "(library (name l) (implements v))",
            "v/dune": "(library (name v) (virtual_modules main))",
            "v/list.ml": LONGER,
        },
    ),
    (
        "src/list.mlx",
        {"dune-project": "(dialect (name x) (implementation (extension mlx)))", "src/list.mlx": ""},
    ),
    ("`-unsafe`", {"src/dune": "(executable (name main) (ocamlopt_flags (:standard -unsafe)))"}),
    ("`-noassert`", {"src/dune": EXE, "dune": "(env (release (flags -w -a -noassert)))"}),
    ("`-I ../old`", {"src/dune": "(executable (name main) (flags -I ../old))"}),
    ("`-new-flag`", {"src/dune": "(executable (name main) (flags -new-flag))"}),
    ("flags in src/dune", {"src/dune": "(executable (name main) (flags -args more))"}),
    ("flags in src/dune", {"src/dune": "(executable (name main) (flags -nolabels))"}),
    ("flags in dune", {"src/dune": EXE, "dune": "(env (_ (env-vars (OCAMLPARAM _,unsafe=1))))"}),
    ("`Base`", {"src/dune": "(executable (name main) (flags -open Base))"}),
    ("flags in src/dune", {"src/dune": "(executable (name main) (flags (:include flags.sexp)))"}),
    ("flags in src/dune", {"src/dune": "(executable (name main) (ocamlopt_flags -open Base))"}),
    ("flags in src/dune", {"src/dune": "(test (name t) (modules (:include m)) (flags -open Fun))"}),
    ("flags in dune", {"src/dune": EXE, "dune": "(env (_ (flags (:standard -open Base))))"}),
    (
        "dune-workspace",
        {"src/dune": EXE, "dune-workspace": "(lang dune 2.9) (env (_ (flags -pp m4)))"},
    ),
    ("`pps ppx_x`", {"src/dune": "(executable (name main) (preprocess (pps ppx_x)))"}),
    ("`pps p`", {"src/dune": "(library (name l) (preprocess (per_module ((pps p) a main))))"}),
    ("`action run m4`", {"src/dune": "(executable (name main) (preprocess (action (run m4))))"}),
    ("only dune can read", {"src/dune": "(* -*- tuareg -*- *) let () = send ()"}),
    ("only dune can read", {"src/dune": "(executable"}),
    ("only dune can read", {"src/dune": "(include dune)"}),
    ("only dune can read", {"src/dune": EXE + "(dynamic_include ../rules)"}),
]


@pytest.mark.parametrize(("why", "files"), GUESSES, ids=str)
def test_nothing_is_safe_on_a_guess(why, files, write):
    """The first run leaves a result in the cache, which must not serve for the second."""
    write({"src/main.ml": FIRST})
    assert report("src/main.ml").verdict == "safe"
    write(files)
    found = report("src/main.ml")
    assert found.verdict == "unknown"
    assert why in reasons(found)


@pytest.mark.parametrize(
    ("claim", "verdict"), [("> 0", "safe"), ("= 1", "unknown"), ("= 2", "unknown")]
)
def test_a_script_is_safe_if_it_is_with_either_module(claim, verdict, write):
    write({"main.ml": f"let () = assert (List.length [ 0 ] {claim})", "list.ml": LONGER})
    assert report("main.ml").verdict == verdict


def test_a_change_to_a_neighbour_is_seen(write):
    write({"main.ml": FIRST, "list.ml": "let sum = 0"})
    assert report("main.ml").verdict == "safe"
    write({"list.ml": LONGER})
    assert report("main.ml").verdict == "unknown"


def test_indexing_means_the_array_module_in_sight(write):
    write({"main.ml": "let n = [| 1 |].(0)", "array.ml": "let get a i = Array.get a (i + 1)"})
    assert report("main.ml").verdict == "unknown"
    assert report("array.ml", "main.ml", program=True).verdict == "unsafe"


def test_an_interface_hides_the_library_too(write):
    write({"main.ml": FIRST, "lib/list.mli": "val length : 'a list -> int val hd : 'a list -> 'a"})
    write({"main.ml": "let n l = 6 / (List.length l + 1)"})
    assert report("main.ml").verdict == "safe"
    assert report("main.ml", include=["lib"]).verdict == "unknown"
    os.rename("lib/list.mli", "list.mli")
    assert report("main.ml").verdict == "unknown"


def test_an_opened_module_gives_names_their_meaning(write):
    write({"main.ml": "let n = 6 / succ 0", "main.mli": "val n : t"})
    write({"pre.ml": "type t = int let succ n = n"})
    test = "(test (name main) (modules main) (libraries pre) (flags -open Pre))"
    write({"dune": f"(library (name pre) (modules pre)) {test}"})
    assert report("main.ml", "pre.ml").verdict == "unsafe"
    assert [each.verdict for each in Snapshot({}).findings(os.path.abspath("main.ml"))] == [
        "unsafe",
        "safe",
    ]


def test_a_generated_module_is_not_a_checked_file_of_its_name(write):
    write({"main.ml": "let n = 6 / Size.n", "size.big.ml": "let n = 1", "old/size.ml": "let n = 1"})
    write({"dune": "(library (name l) (libraries (select size.ml from (-> size.big.ml))))"})
    assert report("main.ml", "size.big.ml", "old").verdict == "unknown"


ONE, ZERO = "let n = 1", "let n = 0"
SIZES = [
    ("unknown", {"dune": "(executable (name main) (libraries far))", "test/size.ml": ONE}),
    ("unknown", {"dune": "(test (name main) (modules main) (libraries far))", "size.ml": ONE}),
    (
        "unsafe",
        {
            "dune": "(test (name main) (modules main) (libraries size))",
            "size.ml": ONE,
            "l/dune": "(library (name size))",
            "l/size.ml": ZERO,
        },
    ),
    (
        "unknown",
        {"dune": "(include_subdirs unqualified)" + EXE, "a/size.ml": ZERO, "z/size.ml": ONE},
    ),
    (
        "unsafe",
        {
            "dune": "(data_only_dirs z) (executable (name main) (libraries size))",
            "l/dune": "(library (name size))",
            "l/size.ml": ZERO,
            "z/dune": "(library (name size))",
            "z/size.ml": ONE,
        },
    ),
]


@pytest.mark.parametrize(("verdict", "files"), SIZES, ids=str)
def test_a_checked_file_that_dune_would_not_take_is_not_meant(verdict, files, write):
    write({"main.ml": "let n = 6 / Size.n", **files})
    assert report("main.ml", ".").verdict == verdict


def test_dune_lets_a_file_hide_stdlib(write):
    write({"main.ml": "let n = 6 / Stdlib.succ 0", "stdlib.ml": "let succ n = n", "dune": EXE})
    assert report("main.ml").verdict == "unknown"
    assert report("main.ml", "stdlib.ml").verdict == "unsafe"


def test_an_included_folder_hides_the_library_with_no_interface(write):
    write({"main.ml": FIRST, "lib/other.mli": ""})
    assert report("main.ml", include=["lib"]).verdict == "safe"
    write({"lib/list.ml": LONGER})
    assert report("main.ml", include=["lib"]).verdict == "unknown"


def test_code_behind_an_interface_in_another_folder_may_call_what_it_mentions(write):
    write({"dune": USER, "main.ml": "let n = Lexer.n", "u/util.ml": SHARE})
    write({"l/dune": "(library (name l) (wrapped false) (libraries util))"})
    write({"u/dune": "(executable (name util))", "l/lexer.mli": "val n : int"})
    write({"l/lexer.mll": "{ let n = Util.five }"})
    assert report("u/util.ml", "main.ml").verdict == "safe"
    write({"l/lexer.mll": "{ let n = Util.share 0 }"})
    assert report("u/util.ml", "main.ml").verdict == "unknown"


def test_a_module_may_have_only_an_interface(write):
    write({"shape.mli": "type t = Dot | Line of Unit_.t", "unit_.ml": "type t = { n : int }"})
    write({"a.ml": "let f = function Shape.Dot -> 0 | Line u -> u.n", "b.ml": "let d = Shape.Dot"})
    assert {each.verdict for each in liquid.check(".").files} == {"safe"}
    found = Snapshot({}).findings(os.path.abspath("a.ml"))
    assert [each.verdict for each in found] == ["safe"] * 3
    edited = Snapshot({os.path.abspath("shape.mli"): "type t = Dot | Line of Unit_.t | Arc"})
    assert edited.findings(os.path.abspath("a.ml"))[0].verdict != "safe"
    found = edited.findings(os.path.abspath("shape.ml"))  # as an edit of the `.mli` asks
    assert len(found) == 3 and not any(each.errors for each in found)
    assert edited.hover(os.path.abspath("shape.ml"), 0) is None
    write({"shape.mli": "type t = Dot | Line of Unit_.t | Arc"})
    assert liquid.check(".").files[0].verdict != "safe"


CALLERS = [
    {"lexer.mll": "rule t = parse _ { Util.share 0 }"},
    {"lexer.mll": "{ let n = All.U.share 0 }", "all.mli": "module U = Util"},
    {"parser.mly": "%{ open Util %} %% n: N { share $1 }"},
    {"dune": EXE + '(rule (write-file made.ml "let n = Util.share 0"))'},
    {"dune": EXE + "(rule (copy made.txt made.ml))", "made.txt": "let n = Util.share 0"},
    {"dune": EXE + "(rule (with-stdout-to made.ml (run gen)))"},
    {"dune": EXE + '(rule (with-stdout-to m.ml (progn (echo "let n = Ut") (echo "il.share 0"))))'},
    {"dune": EXE + "(rule (mode promote) (action (with-stdout-to m.ml (run gen))))", "m.ml": ""},
    {"dune": "(include_subdirs unqualified)" + EXE, "in/lexer.mll": "{ let n = Util.share 0 }"},
]


@pytest.mark.parametrize("files", CALLERS, ids=str)
def test_generated_code_may_call_what_it_mentions(files, write):
    write({"util.ml": SHARE, "other.mll": "rule t = parse _ { Util.five }"})
    assert report("util.ml").verdict == "safe"
    write(files)
    found = report("util.ml")
    assert found.verdict == "unknown"
    assert "is not checked, so it is taken to use these in any way: `share`" in reasons(found)


@pytest.mark.parametrize(
    ("interface", "use", "verdict"),
    [
        ("val next : unit -> Tree.t", "6 / (Lexer.next ()).n", "unknown"),
        (
            "exception E of Tree.t val next : unit -> int",
            "Lexer.(try next () with E t -> 6 / t.n)",
            "unknown",
        ),
        ("val same : 'a -> 'a", "6 / (Lexer.same { Tree.n = 1 }).n", "safe"),
    ],
)
def test_generated_code_may_break_an_invariant(interface, use, verdict, write):
    write({"tree.ml": "type t = { n : int } (*@ invariant t(v) : v.n > 0 *)"})
    write({"lexer.mll": "", "lexer.mli": interface, "main.ml": f"let n = {use}"})
    assert report("main.ml", "tree.ml").verdict == verdict


def test_generated_code_may_break_a_precondition(write):
    write({"util.ml": "(*@ val share : {d:int | d > 0} -> int *)" + SHARE})
    assert report("util.ml").verdict == "safe"
    write({"lexer.mll": "rule t = parse _ { Util.share 0 }"})
    (finding,) = [each for each in report("util.ml").checks if each.status != "proved"]
    assert (finding.kind, finding.location.path) == ("spec", "util.ml")
    assert "lexer.mll" in finding.message


def test_generated_code_cannot_call_its_own_users(write):
    write({"dune": EXE + "(rule (with-stdout-to version.ml (run git describe)))"})
    write({"version.mli": "val text : string", "main.ml": SHARE + "let v = Version.text"})
    assert report("main.ml").verdict == "safe"


def test_a_text_for_a_preprocessor_is_no_error(write):
    write({"main.ml": "#if X\nlet n = Util.share 0\n#endif", "util.ml": SHARE})
    write({"dune": "(executable (name main) (preprocess (action (run cppo %{input-file}))))"})
    assert [each.verdict for each in liquid.check(".").files] == ["unknown", "unknown"]


@pytest.mark.parametrize(
    ("files", "removed"),
    [
        ({}, True),
        ({"array.mll": ""}, False),
        ({"out/array.mly": ""}, False),
        ({"dune": "(executable (name main) (preprocess (pps p)))"}, False),
    ],
    ids=str,
)
def test_no_check_is_removed_on_a_guess(files, removed, write):
    write({"main.ml": "let n = [| 1 |].(0)\n", "out/README": "", **files})
    cli.run(["optimize", "main.ml", "-o", "out/main.ml"])
    assert ("unsafe_get" in Path("out/main.ml").read_text()) == removed


@pytest.mark.parametrize(("mode", "verdict"), [("promote", "unknown"), ("fallback", "safe")])
def test_a_file_that_a_rule_overwrites_is_not_trusted(write, mode, verdict):
    rule = f'(rule (mode {mode}) (action (write-file size.ml "let n = 0")))'
    write({"dune": EXE + rule, "size.ml": "let n = 1", "main.ml": "let _ = 10 / Size.n"})
    assert report("main.ml", "size.ml").verdict == verdict
