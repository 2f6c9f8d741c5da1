"""`liquid explain`, `check --trace` and `horn --format dot`, through the command line."""

import json
import re
import shutil
import subprocess

import pytest

import liquid
from liquid import cli


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(text, *args):
        (tmp_path / "a.ml").write_bytes(text if isinstance(text, bytes) else text.encode())
        status = cli.run(args)
        return status, "".join(capsys.readouterr())

    return command


def suggested(out):
    return re.findall(r"^    (\(\*@ val .*|if .*;)$", out, re.MULTILINE)


def test_a_proof_lists_only_the_facts_that_it_needs(run):
    text = "let f a i k =\n if k > 3 then\n if i >= 0 then\n if i < Array.length a then a.(i) <- k"
    status, out = run(text, "explain", "a.ml:4")
    assert status == 0
    assert "the guard `i >= 0` on line 3" in out
    assert "the guard `i < Array.length a` on line 4" in out
    assert "k > 3" not in out


def test_a_helper_shows_what_its_callers_give_through_an_invariant(run):
    text = """let scan a from =
  let rec go i = if i < Array.length a then (a.(i) <- 0; go (i + 1)) in go from
let f a = scan a 0
let g a n = if n >= 0 then scan a n"""
    _, out = run(text, "explain", "a.ml:1")
    assert "relied on for `0 <= from`" in out
    assert "the call `scan a n` on line 4, from `0 <= n`" in out


def test_the_branch_that_loses_a_fact_is_named(run):
    text = """let f a c =
  if Array.length a > 0 then
    let j = if c () then Random.int (Array.length a) else Array.length a in
    a.(j) <- 0"""
    status, out = run(text, "explain", "a.ml:4", "--ideal")
    assert status == 1
    assert "lost at the branch where `c ()` on line 3 is false" in out
    assert "kept by the branch where `c ()` on line 3 is true" in out


def test_a_call_in_another_file_is_named(run, tmp_path):
    (tmp_path / "b.ml").write_text("let last a = A.get a (Array.length a - 1)")
    _, out = run("let get a i = a.(i)", "explain", "--program", "a.ml:1:14", ".")
    assert re.search(r"lost at the call `A.get .*` on line 1 of \./b\.ml", out)
    assert "`last` requires `0 < len a`" in out


@pytest.mark.parametrize(
    ("head", "body", "formula"),
    [
        ("let f s i n =", "String.sub s i n", "0 <= i && 0 <= n && i + n <= len s"),
        ("let f a n =", "for i = 0 to n - 1 do a.(i) <- 0 done", "0 <= n && n <= len a"),
        ("let f a b =", "Array.iteri (fun i x -> b.(i) <- x) a", "len a <= len b"),
        ("let f o ~by =", "Option.get o / by", "is_Some o && by <> 0"),
        ("let f a i =", "if i >= 0 then a.(i) <- 0", "i < len a"),
    ],
)
def test_both_forms_of_a_precondition_make_the_entry_safe(run, head, body, formula):
    _, out = run(f"{head}\n{body}", "explain", "a.ml:2")
    assert f"`f` requires `{formula}`" in out
    val, guard = suggested(out)
    for text in f"{val}\n{head} {body}", f"{head} {guard} {body}":
        (file,) = liquid.check(text=text, strict=True).files
        assert (file.verdict, file.warnings) == ("safe", ())


@pytest.mark.skipif(not shutil.which("ocaml"), reason="needs OCaml")
def test_a_guard_does_not_overflow(run):
    _, guard = suggested(run("let f s i n = String.sub s i n", "explain", "a.ml:1")[1])
    script = f"""let f s i n = {guard} String.sub s i n
let () = print_string (f "abc" 1 2)
let () = try ignore (f "abc" max_int 1) with Invalid_argument m -> print_string m"""
    done = subprocess.run(["ocaml", "-stdin"], input=script, capture_output=True, text=True)
    assert done.stdout == "bcf"


@pytest.mark.parametrize(
    "text",
    ["let f a = a.(Array.length a)", "let f a n = for _ = 1 to n do a.(Array.length a) <- 0 done"],
)
def test_no_vacuous_precondition_is_suggested(run, text):
    _, out = run(text, "explain", "a.ml:1")
    assert "No precondition of `f`" in out and not suggested(out)


def test_an_encoding_changes_nothing(run):
    clean = run("(* e *)\nlet f a i =\n\ta.(i)\n", "explain", "a.ml:3")
    assert len(suggested(clean[1])) == 2
    assert (
        run(b"\xef\xbb\xbf(* \xe9 *)\r\nlet f a i =\r\n\ta.(i)\r\n", "explain", "a.ml:3") == clean
    )


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("let x = 1\nlet f a = a.(0)", "a.ml:1", "no check here; the nearest is on line 2"),
        ("let f a = a.(0)", "a.ml:1:2", "one starts at column 10"),
        ("let x = 1\n", "a.ml:2", "there is no line 2"),
        ("let x = (", "a.ml:1", "Error"),
        ("", "b.ml:1", "cannot read this file"),
    ],
)
def test_a_bad_place_is_an_error(run, text, place, message):
    status, out = run(text, "explain", place)
    assert status == 2 and message in out


FOLDN = """let foldn n b f =
  let rec loop i c = if i < n then loop (i + 1) (f i c) else c in
  loop 0 b
let total a = foldn (Array.length a) 0 (fun i s -> s + a.(i))"""


def test_the_trace_reaches_the_papers_type_of_foldn(run):
    paper = "--ideal", "--no-discover", "--no-default-qualifiers", "-q", "paper"
    status, out = run(FOLDN, "check", "a.ml", "--trace", *paper)
    kappa = re.search(r"(κ\d+)\(n, b, arg\): the arguments of `f` in `foldn`", out)[1]
    assert status == 0 and f"{kappa} = 0 <= arg && arg < n" in out
    assert f"{kappa} drops false, n <= arg" in out


def test_the_trace_leaves_json_alone(tmp_path, capsys):
    (tmp_path / "a.ml").write_text(FOLDN)
    cli.run(["check", str(tmp_path), "--trace", "--format", "json"])
    out, err = capsys.readouterr()
    assert json.loads(out)["files"] and "Weakening" in err


def test_the_graph_tells_cut_from_eliminated(run):
    _, out = run(FOLDN + r' let g i = "\"&lt;\\N".[i]', "horn", "a.ml", "--format", "dot")
    nodes = dict(re.findall(r"^  (\w+) \[label=(.*)\];$", out, re.MULTILINE))
    (loop,) = [name for name, label in nodes.items() if "the precondition of `loop`" in label]
    (callback,) = [name for name, label in nodes.items() if "arguments of the `fun`" in label]
    assert "dashed" not in nodes[loop] and f"{loop} -> {loop};" in out
    assert "dashed" in nodes[callback] and f"{callback} -> check0;" in out
    assert r"\"\\\"&amp;lt;\\\\N\".[i]" in nodes["check1"]


def test_the_project_file_names_the_other_files(run, tmp_path):
    (tmp_path / "b.ml").write_text("let x = A.get [| 1 |] 0")
    assert run("let get a i = a.(i)", "explain", "a.ml:1")[0] == 1
    (tmp_path / "liquid.toml").write_text('paths = ["."]\nprogram = true')
    status, out = run("let get a i = a.(i)", "explain", "a.ml:1")
    assert status == 0 and "b.ml" in out
