"""`liquid horn` prints clauses that an independent solver, Z3's Spacer, can decide."""

import re
from pathlib import Path

import pytest
import z3

from liquid import cli
from liquid.driver import program as driver
from liquid.logic.chc import horn_clauses

ROOT = Path(__file__).parent.parent
MAX_WORK = 20_000_000


@pytest.fixture
def horn(capsys, tmp_path):
    def run(program, *flags):
        (tmp_path / "program.ml").write_text(program, encoding="utf-8")
        assert cli.run(["horn", *flags, str(tmp_path / "program.ml")]) == 0
        return capsys.readouterr().out

    return run


def spacer(clauses):
    solver = z3.SolverFor("HORN", ctx=z3.Context())
    solver.set(engine="spacer", rlimit=MAX_WORK)
    solver.from_string(clauses)
    return str(solver.check())


@pytest.mark.parametrize("name", ["dotprod", "bcopy"])
def test_spacer_tells_a_benchmark_from_its_twin(name, horn):
    twin = ROOT / "tests" / "programs" / "benchmarks" / f"{name}_bug.ml"
    assert spacer(horn((ROOT / "benchmarks" / f"{name}.ml").read_text())) == "sat"
    assert spacer(horn(twin.read_text())) == "unsat"


def test_the_script_is_whole_and_declares_only_predicates(horn):
    clauses = horn((ROOT / "benchmarks" / "bcopy.ml").read_text())
    assert clauses.startswith("(set-logic HORN)\n") and clauses.endswith("(check-sat)\n")
    declarations = [line for line in clauses.splitlines() if line.startswith("(declare-")]
    assert declarations
    for line in declarations:
        assert re.fullmatch(r"\(declare-fun \w+ \((Int ?|Bool ?)*\) Bool\)", line)


def test_the_value_is_the_first_argument(horn):
    clauses = horn("let seven (x : int) = 7\nlet main n = if n > 100 then assert (seven n = 7)")
    heads = re.findall(r"\(k\d+ ([^()]*)\)", clauses)
    positions = {arguments.split().index("7") for arguments in heads if "7" in arguments.split()}
    assert positions == {0}, clauses


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ("if x >= 0 && d > 0 then assert (x mod d < d && x / d <= x)", "sat"),
        ("if d > 0 then assert (x mod d >= 0)", "unsat"),
        ("if d >= 0 then ignore (x / d)", "unsat"),
    ],
)
def test_division_by_a_variable_leaves_linear_clauses(body, answer, horn):
    clauses = horn(f"let main x d = {body}", "--ideal")
    assertions = clauses[clauses.index("(assert") :]
    assert not re.search(r"\((div|mod|quot|remainder) ", assertions)
    assert spacer(clauses) == answer


@pytest.mark.parametrize(("quotient", "answer"), [("-3", "sat"), ("-4", "unsat")])
def test_division_by_a_constant_truncates(quotient, answer, horn):
    assert spacer(horn(f"let main x = if x = -7 then assert (x / 2 = {quotient})")) == answer


@pytest.mark.parametrize("name", ["x'", "ite", "forall", "div", "k0", "x1", "_0", "quot", "v"])
def test_names_cannot_clash_with_those_of_smt_lib(name, horn):
    program = f"let rec ( +! ) {name} n = if n > 0 then ({name} + 1) +! (n - 1) else {name}\n"
    assert spacer(horn(f"{program}let main n = assert (0 +! n >= 0)")) == "sat"
    assert spacer(horn(f"{program}let main n = assert (0 +! n > 0)")) == "unsat"


def test_entries_decide_the_clauses(horn):
    program = "let share d = 10 / d\nlet main () = share 2\n"
    assert spacer(horn(program)) == "sat"
    assert spacer(horn(program, "--entry", "share")) == "unsat"


def test_a_handled_check_is_no_goal(horn):
    assert spacer(horn("let get a i = try a.(i) with Invalid_argument _ -> 0")) == "sat"


@pytest.mark.parametrize("program", ["let x = 1 + true", "let x = object end"])
def test_a_program_that_cannot_be_translated_gives_no_clauses(program, tmp_path, capsys):
    (tmp_path / "program.ml").write_text(program)
    assert cli.run(["horn", "--front-end", "builtin", str(tmp_path / "program.ml")]) == 2
    out, err = capsys.readouterr()
    assert out == "" and 'program.ml", line 1' in err


@pytest.mark.parametrize("flags", [[], ["--ideal"], ["--strict"]])
def test_every_view_has_the_constraints_that_check_solves_first(flags, capsys, monkeypatch):
    path, generate, built = str(ROOT / "benchmarks" / "bcopy.ml"), driver.generate, []

    def recording(*args):
        constraints = generate(*args)
        built.append(horn_clauses(constraints.system))
        return constraints

    def first(*command):
        built.clear()
        cli.run([*command, "--library", *flags, path])
        return built[0], capsys.readouterr().out

    monkeypatch.setattr(driver, "generate", recording)
    solved, _ = first("check", "--no-cache")
    assert first("horn") == (solved, solved)
    assert first("horn", "--format", "dot")[0] == solved
    assert first("check", "--trace")[0] == solved
