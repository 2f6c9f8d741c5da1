"""`--certificate`: another solver confirms the script, and rejects one that was tampered with."""

import json
import re
from pathlib import Path
from random import Random

import cvc5
import pytest

from liquid import cli
from liquid.driver import steps
from liquid.driver.steps import Enrichment
from liquid.logic.terms import FALSE
from liquid.solve.evidence import certificate
from liquid.solve.solver import Strategy
from tests.fuzzing.structures import specimen

PROGRAMS = Path(__file__).parent / "programs"
CLEAR = """\
let clear a =
  let rec go i = if i < Array.length a then (a.(i) <- 0; go (i + 1)) in
  go 0
"""
GOAL = re.compile(r"^; (\w+) at line (\d+), column (\d+)$", re.MULTILINE)
DEFINITION = re.compile(r"^(\(define-fun k\d+ .*? Bool) .*$", re.MULTILINE)


@pytest.fixture
def certify(tmp_path, monkeypatch, capsys):
    """Writes the programs and checks them. Gives the script and the files' reports."""
    monkeypatch.chdir(tmp_path)

    def run(*flags, **programs):
        for name, text in programs.items():
            Path(f"{name}.ml").write_text(text, encoding="utf-8")
        paths = [f"{name}.ml" for name in programs]
        flags = "--format", "json", "--stats", "--certificate", "proof.smt2", *flags
        cli.run(["check", *flags, *paths])
        return Path("proof.smt2").read_text(), json.loads(capsys.readouterr().out)["files"]

    return run


def answers(script):
    """All that cvc5 prints, errors too."""
    printed = []
    for part in script.split("(reset)\n"):  # which would forget the option
        terms = cvc5.TermManager()
        solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
        solver.setOption("incremental", "true")
        parser = cvc5.InputParser(solver, symbols)
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, part, "proof")
        while not (command := parser.nextCommand()).isNull():
            printed += command.invoke(solver, symbols).splitlines()
    return printed


def confirmed_goals(script):
    goals = GOAL.findall(script)
    obligations = len(goals) + script.count("\n; a clause for ")
    assert obligations and answers(script) == ["unsat"] * obligations
    return goals


def assert_confirmed(script, files):
    goals = confirmed_goals(script)
    for check in [check for file in files for check in file["checks"]]:
        if check["kind"] != "match":  # an exhaustive one needs no solver
            place = check["kind"], str(check["line"]), str(check["column"])
            assert (place in goals) == (check["status"] in ("proved", "assumed")), check


@pytest.mark.parametrize(
    ("name", "strategy"),
    [
        ("captured_cursor", Strategy.QUALIFIERS),
        ("affine_cursor", Strategy.AFFINE),
        ("clamped_countdown", Strategy.SPACER),
        ("two_phases", Strategy.SPLITS),
        ("helper_per_call", Enrichment.PER_CALL),
    ],
)
def test_a_proof_of_each_strategy_is_confirmed(name, strategy, certify):
    script, (file,) = certify(main=(PROGRAMS / "discovery" / f"{name}.ml").read_text())
    assert file["verdict"] == "safe" and strategy in file["stats"]["rungs"]
    assert_confirmed(script, [file])


def test_a_proof_by_sums_of_three_is_confirmed(certify, monkeypatch):
    wanted = (Strategy.QUALIFIERS, Strategy.SUMS)  # or Spacer is first
    table = [step for step in steps.OF_A_SMALL_SLICE if step.strategy in wanted]
    monkeypatch.setattr(steps, "OF_A_SMALL_SLICE", table)
    program = """\
let split (a : int array) =
  let rec go i n m =
    if n > 0 && m > 0 then begin
      ignore (Array.sub a i n);
      let h = abs (n * m mod n) in
      go (i + h) (n - h) (m - 1);
      go i h m
    end
  in
  go 0 (Array.length a) 3
"""
    script, (file,) = certify(main=program)
    assert file["verdict"] == "safe" and Strategy.SUMS in file["stats"]["rungs"]
    assert_confirmed(script, [file])


@pytest.mark.parametrize(
    "name", ["discovery/flat_grid", "integers/area", "integers/bucket", "integers/shifted_size"]
)
@pytest.mark.parametrize("flag", ["--ideal", "--strict"])
def test_a_non_linear_proof_is_confirmed(name, flag, certify):
    script, (file,) = certify(flag, main=(PROGRAMS / f"{name}.ml").read_text())
    assert file["verdict"] == "safe"
    assert_confirmed(script, [file])


@pytest.mark.parametrize(
    "name",
    [
        *["declared-size", "index-by-size"],  # measures
        "no-duplicates",  # sets
        *["rotation", "search-tree", "declared-cached-size"],  # refined nodes
        *["declared-index", "parents"],  # indexed elements
        *["declared-vector", "inferred-vector"],  # record invariants
    ],
)
def test_a_proof_about_a_data_structure_is_confirmed(name, certify):
    script, (file,) = certify(main=specimen(Random(0), name))
    assert file["verdict"] == "safe"
    # Some checks are about constants, and leave no obligation, but each kind has one that does.
    kinds = {check["kind"] for check in file["checks"]} - {"match"}
    assert kinds <= {kind for kind, _, _ in confirmed_goals(script)}


def test_that_an_operation_fits_is_an_obligation(certify):
    assert "; overflow at line 2" in certify(main=CLEAR)[0]
    assert "; overflow" not in certify("--ideal", main=CLEAR)[0]


def test_a_proof_about_an_operation_that_wraps_is_confirmed(certify):
    program = "let f a i = let j = i + 1 in if 0 < j && j < Array.length a then a.(i) else 0"
    script, (file,) = certify(main=program)
    assert (file["verdict"], file["assumptions"]) == ("safe", [])
    assert str(2**63 - 1) in script  # j = i + 1 - 2^63
    assert_confirmed(script, [file])


def test_an_assumed_check_is_proved_only_where_the_script_says_what_it_trusts(certify):
    script, (file,) = certify(main="let f a = assert (1024 * Array.length a >= 0)\n" + CLEAR)
    assert [check["status"] for check in file["checks"]] == ["assumed", "proved"]
    assert_confirmed(script, [file])
    real, no_overflow = script.split("; The rest assumes no run is huge")
    assert "; index at line 3" in real and "; assert at" not in real
    assert "; assert at line 1" in no_overflow


def test_a_refuted_check_is_left_out(certify):
    script, (file,) = certify(main=CLEAR + "let first a = a.(0)\n")
    assert [check["status"] for check in file["checks"]] == ["proved", "refuted"]
    assert_confirmed(script, [file])


def test_several_files_share_one_script(certify):
    programs = {
        "util": "let share d = 10 / max d 1",
        "main": "let f () = Util.share 2",
        "other": CLEAR,
    }
    script, files = certify(**programs)
    assert [file["verdict"] for file in files] == ["safe"] * 3
    assert script.count("(set-logic") == script.count("(reset)") == 2
    assert_confirmed(script, files)


def test_a_weakened_solution_fails(certify):
    script, count = DEFINITION.subn(r"\1 true)", certify(main=CLEAR)[0])
    assert count and "sat" in answers(script)


def test_a_solution_that_is_strengthened_in_the_script_fails(certify):
    script, count = DEFINITION.subn(r"\1 false)", certify(main=CLEAR)[0])
    assert count and "sat" in answers(script)


def test_a_solver_that_believes_too_much_is_caught(certify, monkeypatch):
    honest = certificate.certificate

    def boastful(solver):
        for proof in solver.proofs:
            monkeypatch.setattr(proof.fixpoint, "solved", lambda kvar: [FALSE])
        return honest(solver)

    monkeypatch.setattr(certificate, "certificate", boastful)
    assert "sat" in answers(certify(main=CLEAR)[0])


def test_a_changed_goal_fails(certify):
    script = certify("--ideal", main="let f x = if x < 77 then assert (x < 99)")[0]
    assert answers(script) == ["unsat"] and script.count(" 98)") == 1
    assert answers(script.replace(" 98)", " 75)")) == ["sat"]


def test_names_and_strings_do_not_reach_the_script(certify):
    program = """\
let ( |>| ) push pop = push + pop
let clear check_sat' =
  let x1 = ")(assert false)(echo \\"oops\\");|" in
  let rec k2 product =
    if product < Array.length check_sat' then (check_sat'.(product) <- x1; k2 (product |>| 1)) in
  k2 0
"""
    script, (file,) = certify(**{"a)\n(echo oops)": program})
    assert file["verdict"] == "safe"
    assert [word for word in ("oops", "|", "check_sat") if word in script] == []
    assert_confirmed(script, [file])


@pytest.mark.parametrize("suffix", [".ml", ".mli", ".mlq", ".quals", ".hquals"])
def test_a_source_file_is_never_overwritten(suffix, certify, capsys):
    source = Path(f"precious{suffix}")
    source.write_text("(* mine *)")
    Path("main.ml").write_text(CLEAR)
    assert cli.run(["check", "--certificate", str(source), "main.ml"]) == 2
    assert source.read_text() == "(* mine *)" and "overwritten" in capsys.readouterr().err


@pytest.mark.parametrize("case", ["link", "program", "qualifiers"])
def test_an_input_is_not_overwritten_under_another_name(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = {"main.ml": CLEAR, "script": CLEAR, "hints.txt": "0 <= v\n"}
    for name, text in inputs.items():
        Path(name).write_text(text)
    Path("link.smt2").symlink_to("main.ml")
    target = {"link": "link.smt2", "program": "script", "qualifiers": "hints.txt"}[case]
    try:
        status = cli.run(["check", "--certificate", target, "-q", "hints.txt", "main.ml", "script"])
    except SystemExit as exit:
        status = exit.code
    assert {name: Path(name).read_text() for name in inputs} == inputs
    assert status == 2
