"""Large input works, absurd input is refused, and a spent budget is said to be one."""

import contextlib
import signal
import subprocess
import sys

import pytest

import liquid
from liquid.logic.terms import Variables
from liquid.ocaml.compiler import Compiler
from liquid.solve import fixpoint, smt


def lines(template, count, separator="\n"):
    return separator.join(template.format(i=i, next=i + 1) for i in range(count))


def checked(text, **options):
    (file,) = liquid.check(text=text, **options).files
    return file


# Each is safe with BOUND at 0, and fails with it at 1.
LARGE = {
    "array literal": f"let t = [| {lines('{next}', 10_000, '; ')} |]\n"
    "let f () = Array.iter (fun x -> assert (x > BOUND)) t",
    "table of records": "type row = {k : int; s : string; o : int option}\n"
    f"let t = [ {lines('{{k = {next}; s = {{|a|}}; o = Some {i}}}', 10_000, '; ')} ]\n"
    "let f () = List.iter (fun r -> assert (r.k > BOUND)) t",
    "sequence": f"let f x = {lines('print_int {i}', 5_000, '; ')}; x / (1 - BOUND)",
    "chain of lets": "let f x0 = if x0 < 0 || x0 > 9 then 0 else\n"
    f"{lines('let x{next} = x{i} + 1 in', 5_000)} 1 / (x5000 - 4999 - BOUND)",
    "match": f"let f x = 1 / ((match x with {lines('| {i} -> {next}', 1_000)} | _ -> 2) - BOUND)",
    "branches in a row": "let f () = let r = ref 1 in\n"
    f"{lines('if Random.bool () then incr r;', 150)} 1 / (!r - BOUND)",
}


@pytest.mark.parametrize("name", LARGE)
def test_large_input_is_checked(name):
    assert checked(LARGE[name].replace("BOUND", "0")).verdict == "safe"
    assert checked(LARGE[name].replace("BOUND", "1")).verdict in ("unsafe", "unknown")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("let f x = " + "x + " * 50_000 + "x", "nested too deeply"),
        ("(*@ qualif Q(v) : v <= " + " + ".join("_" * 30) + " *)", "6 placeholders"),
        ("(*@ qualif Q(v) : v <= " + " + ".join(["[0, 1, 2, 3]"] * 9) + " *)", "10000 variants"),
        ("(* " + "x" * 9_000_000 + " *)", None),
    ],
    ids=["nesting", "placeholders", "variants", "size"],
)
def test_absurd_input_is_refused(text, complaint, tmp_path):
    (tmp_path / "big.ml").write_text(text, encoding="utf-8")
    ((error,),) = [file.errors for file in liquid.check(tmp_path / "big.ml").files]
    assert (complaint or "8 MiB") in error.text


def test_a_type_that_is_too_large_is_not_given_to_the_compiler(monkeypatch):
    """It would take minutes, and inference would then meet the same limit."""
    monkeypatch.setattr(Compiler, "run", lambda *_: pytest.fail("the compiler was run"))
    (error,) = checked("let a0 = (1, 1)\n" + lines("let a{next} = (a{i}, a{i})", 40)).errors
    assert "100,000 parts" in error.text


LOOP = "let total a = let rec go i = if i < Array.length a then a.(i) + go (i + 1) else 0 in go 0"


def test_a_query_that_z3_gives_up_on_proves_nothing(monkeypatch):
    monkeypatch.setattr(smt.Smt, "satisfiable", lambda self: None)
    (check,) = checked(LOOP, ideal=True).checks
    assert check.status == "unproved"
    assert "budget ran out in `total`" in check.message


def test_taking_in_many_facts_is_not_held_to_the_budget_of_a_query(monkeypatch):
    monkeypatch.setattr(smt, "QUERY_BUDGET", 300)
    z3 = smt.Smt(Variables())
    z3.send(lines("(declare-const x{i} Int)", 301))
    z3.push()
    z3.send(lines("(assert (or (> x{next} (+ x{i} 3)) (< x{next} 0)))", 300))
    z3.push()
    assert z3.satisfiable() is None
    z3.pop(2)
    assert z3.satisfiable() is True


def test_a_spent_budget_names_the_function(monkeypatch):
    monkeypatch.setattr(fixpoint, "COMPONENT_BUDGET", 1)
    monkeypatch.setattr(fixpoint, "BUDGET_PER_KVAR", 0)
    monkeypatch.setattr("liquid.solve.solver.MAX_STRATEGY_BUDGET", 1)
    (check,) = checked(LOOP, ideal=True, discover=False).checks
    assert "budget ran out in `total`" in check.message


def test_the_time_limit_is_the_last_resort():
    file = checked(LOOP, timeout=0)
    assert file.verdict == "unknown"
    assert not file.checks and not file.complete  # not even parsing had time
    assert "--timeout" in file.unsupported[0].text


@pytest.mark.skipif(sys.platform == "win32", reason="signals are POSIX's")
def test_ctrl_c_is_not_swallowed_by_z3(tmp_path):
    """Z3 has run by the time the first file is reported, and the rest keep it busy."""
    (tmp_path / "a.ml").write_text(LOOP, encoding="utf-8")
    busy = f"let f a = if Array.length a > 5000 then ({lines('a.({i}) <- 0', 5_000, '; ')})"
    (tmp_path / "b.ml").write_text(busy, encoding="utf-8")
    command = [sys.executable, "-m", "liquid", "check", str(tmp_path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert b"a.ml: safe" in child.stdout.readline()
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(timeout=0.5)  # to get past parsing
        child.send_signal(signal.SIGINT)
        assert child.wait() == -signal.SIGINT
        assert child.stderr.read() == b""
