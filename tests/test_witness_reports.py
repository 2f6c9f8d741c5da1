"""What is reported of a run: caught failures, programs of several files, and shared causes."""

import json
import re
from pathlib import Path

import pytest
from library_ocaml import needs_ocaml, run_in, run_on

from liquid import cli
from liquid.witness.search import LONG_PROGRAM

FAILURE = re.compile(r"Assert_failure|Division_by_zero|Match_failure|Invalid_argument")


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Checks a folder of the given files. Gives its findings in JSON, and the text."""
    monkeypatch.chdir(tmp_path)

    def run(files):
        for name, text in ({"p.ml": files} if isinstance(files, str) else files).items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        cli.run(["check", "--format", "json", "."])
        reports = json.loads(capsys.readouterr().out)["files"]
        assert not [error for report in reports for error in report["errors"]]
        cli.run(["check", "."])
        checks = [each for report in reports for each in report["checks"]]
        findings = [each for each in checks if each["status"] in ("unproved", "refuted")]
        return findings, capsys.readouterr().out

    return run


GET = "let get a i = a.(i)\n"


@pytest.mark.parametrize(
    ("text", "call", "fate"),
    [
        (GET + "let f a = try get a 5 with _ -> 0", "f [||]", "the `try` on line 2 catches"),
        (
            GET + "let g a = try get a 0 with Exit -> 0\n"
            "let f a = match g a with n -> n | exception _ -> failwith {|no|}",
            "f [||]",
            "the `match` on line 3 catches",
        ),
        (GET + "let _ = try get [||] 0 with _ -> 0", "()", "at the top level, and the `try`"),
        (
            "let f a = try Array.unsafe_get a 0 with _ -> assert (Array.length a >= 0); 0",
            "f [||]",
            "the `try` on line 1 cannot catch",
        ),
        (
            "let g n = if n > 0 then assert (n + 1 > 0)\nlet f n = try g n with _ -> ()",
            "f max_int",
            "wraps around",
        ),
    ],
)
def test_a_caught_failure_is_unproved_and_shows_the_run(check, text, call, fate):
    (finding,), shown = check(text)
    assert finding["status"] == "unproved" and "witness" not in finding
    assert finding["caught"]["call"] == call and finding["caught"]["handler"]["line"]
    assert fate in finding["message"] and finding["message"] in shown and ": unknown" in shown


@pytest.mark.parametrize(
    "text",
    [
        GET + "let f a n = if n = 4321 then get a 0 else try get a 0 with _ -> 0",
        GET + "let f a = try get a 0 with e -> print_newline (); raise e",
        "let f a = try Array.unsafe_get a 0 with Not_found -> 0",
    ],
)
def test_a_failure_that_can_escape_is_refuted(check, text):
    (finding,), _ = check(text)
    assert finding["status"] == "refuted" and "caught" not in finding


def test_no_run_goes_on_from_the_handler_of_an_unsafe_operation(check):
    findings, _ = check("let f a = try Array.unsafe_get a 0 with _ -> assert false")
    assert {each["status"] for each in findings} == {"unproved"}


SHAPES = (
    "type t = Dot | Box of { w : int } | At of p and p = { x : int; mutable y : int }\n"
    "module In = struct type u = A | B of int end"
)
PROJECTS = {
    "constructors and fields": {
        "shape.ml": SHAPES,
        "main.ml": "open Shape\nlet f = function At p -> 1 / p.x | Box b -> 1 / b.w | _ -> 0\n"
        "let g = function In.B n -> 1 / n | _ -> 0\nlet h p q = p.y <- 1; q.y <- 0; 1 / p.y",
    },
    "data handed out": {
        "shape.ml": SHAPES,
        "main.ml": "let get, use = let p = Shape.{ x = 1; y = 1 } in"
        " (fun () -> Shape.At p), (fun () -> 1 / p.y)",
    },
    "interface": {
        "stack.mli": "type t type k = K of int val make : k -> t val size : t -> int",
        "stack.ml": "type t = int type k = K of int let make (K n) = n let size t = 1 / t",
        "main.ml": "let f () = Stack.make (K 1)",
    },
    "a library's name": {
        "array.ml": "let limit = 330",
        "main.ml": "let f l = assert (List.length l <> Array.limit)",
    },
    "input in two files": {
        "dice.ml": "let first = Random.int 9",
        "main.ml": "let f () = assert (Dice.first <> 3 || Stdlib.Random.int 9 <> read_int () + 4)",
    },
    "no module's name": {
        "lib.ml": "let inverse n = 1 / n",
        "my-tool.ml": "let _ = Lib.inverse (Array.length Sys.argv - 2)",
    },
    "two of one name": {
        "lib/lib.ml": "let one = 1",
        "a/main.ml": "type t = A of int let f (A n) = Lib.one / n",
        "b/main.ml": "type t = B of int let g (B n) = Lib.one / n",
    },
    "functor": {
        "lib.ml": "module F (X : sig val n : int end) = struct"
        " type t = T of int let f (T k) = X.n + k end",
        "main.ml": "module M = Lib.F (struct let n = 1 end) let g t = 1 / M.f t",
    },
}


def replay(witness, folder):
    """Builds in an empty folder, with the setup first and the call last."""
    folder.mkdir()
    assert run_on(folder / "setup.ml", witness["setup"], "ocamlc", "-c").returncode == 0
    sources = [each for path in witness["files"] for each in (Path(f"{path}i"), Path(path))]
    sources = [each for each in sources if each.exists()]
    for source in sources:
        (folder / source.name).write_text(source.read_text())
    command = ["ocamlc", "-w", "-a", "-open", "Setup", "setup.cmo", *[s.name for s in sources]]
    built = run_on(folder / "call.ml", f"let _ = ({witness['call']})", *command)
    assert built.returncode == 0, built.stderr
    return run_in(folder, "./a.out").stderr


@needs_ocaml
@pytest.mark.parametrize("name", PROJECTS)
def test_a_witness_of_several_files_compiles_and_fails(check, tmp_path, name):
    findings, shown = check(PROJECTS[name])
    assert findings
    for number, finding in enumerate(findings):
        witness = finding["witness"]
        assert FAILURE.search(replay(witness, tmp_path / f"build{number}")), witness
        assert f"linking {', '.join(witness['files'])}" in shown
        assert ("ocamlc -open" in shown) == bool(witness["setup"])


@pytest.mark.parametrize(
    "files",
    [
        {"lib.ml": "let one = 1", "my-tool.ml": "let f n = Lib.one / n"},
        {"random.ml": "let n = 3", "main.ml": "let _ = 1 / (Stdlib.Random.int 9 - Random.n)"},
        "let length l = 1 / List.length l open List",
        "module M = struct let f n = 1 / n end open struct module M = struct let f _ = 0 end end",
    ],
)
def test_a_run_that_cannot_be_replayed_is_no_witness(check, files):
    (finding,), _ = check(files)
    assert finding["status"] == "unproved"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (
            "let f u v w = let n = Array.length u in\n"
            "if Array.length v = n && Array.length w = n then\n"
            "for i = 0 to n do print_int (u.(i) * v.(i) * w.(i)) done",
            3,
        ),
        (
            "let f a up = for i = 0 to Array.length a do\n"
            "if up then a.(i) <- 1\nelse a.(i) <- 0 done",
            2,
        ),
    ],
)
def test_one_cause_is_one_finding_in_text(check, text, count):
    findings, shown = check(text)
    (leader,) = [each for each in findings if "same_cause_as" not in each]
    assert len(findings) == count and leader["status"] == "refuted"
    assert shown.count('File "') == 1 and shown.count("\n  also `") == count - 1


def test_a_functor_of_another_file_runs_where_it_is_applied(check):
    findings, _ = check(
        {
            "lib.ml": "let d = ref 0 module F (X : sig end) = struct let () = d := 1 end",
            "main.ml": "module M = Lib.F (struct end) let _ = 1 / !Lib.d",
        }
    )
    assert not [each for each in findings if each["status"] == "refuted"]


def test_two_causes_are_two_findings(check):
    _, shown = check("let f a b i j = a.(i) + b.(j)")
    assert shown.count("Refuted") == 2 and "also" not in shown


@needs_ocaml
def test_rare_values_are_found_side_by_side(check, tmp_path):
    text = (
        "let f x y = if compare x y = 0 then assert (x = y)\n"
        "let g x y = if x == y then assert (x = y)\n"
        "let h s n = if n > 0 then Random.State.int s n else 0\n"
        "let k n = if n >= 0 then assert (1 lsl n > 0)\n"
        "let l x = assert (Int64.abs x >= 0L)\n"
    )
    findings, _ = check(text)
    assert [each["status"] for each in findings] == ["refuted"] * 5
    for witness in [each["witness"] for each in findings]:
        script = f"{witness['setup']}\n;;\n{text}\n;;\nlet _ = ({witness['call']})"
        assert FAILURE.search(run_on(tmp_path / "replay.ml", script, "ocaml").stderr), script


@needs_ocaml
def test_a_callback_passes_an_optional_argument_as_one(check, tmp_path):
    text = """let f (r : ((?by:int -> unit -> int) -> unit) ref) =
      !r (fun ?(by = 1) () -> 10 / by)"""
    (finding,), _ = check(text)
    call = finding["witness"]["call"]
    assert "Division_by_zero" in run_on(tmp_path / "w.ml", f"{text};; {call}", "ocaml").stderr


def test_a_finding_lists_the_other_calls_that_fail_there(check):
    text = f"{GET}let last a = get a (Array.length a - 1)\n"
    padding = f'let padding = "{"x" * LONG_PROGRAM}"\n'
    interface = "val get : 'a array -> int -> 'a\nval last : 'a array -> 'a\n"
    (finding,), shown = check({"p.ml": text + padding, "p.mli": interface})
    witness = finding["witness"]
    assert (witness["call"], witness["other_calls"]) == ("last [||]", ["get [||] 0"])
    assert "another failing call: get [||] 0" in shown
