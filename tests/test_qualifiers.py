"""Qualifier files, under the paper's algorithm alone: each proof is owed to the file."""

import re
from pathlib import Path

import pytest

import liquid
from liquid import cli

SHIPPED = sorted((Path(__file__).parent.parent / "qualifiers").glob("*.quals"))
CLEAR = """
let clear a =
  let rec down i = if i >= 0 then (a.(i) <- 0; down (i - 1)) in
  down (Array.length a - 1)
"""
TRIPLE = """
let rec triple n = if n <= 0 then 0 else 3 + triple (n - 1)
let main n = if n >= 0 then assert (triple n = 3 * n)
"""
NEEDS = {
    "default": CLEAR,
    "paper": CLEAR,
    "arithmetic": """
        let rec even n = if n <= 0 then 0 else 2 + even (n - 1)
        let main n = assert (even n mod 2 = 0)""",
    "constants": """
        let rec climb i = if i < 10 then climb (i + 1) else i
        let main () = assert (climb 0 = 10)""",
    "measures": """
        (*@ measure elements = [] -> empty | x :: rest -> union (singleton x) (elements rest) *)
        let rec onto l acc = match l with [] -> acc | x :: rest -> onto rest (x :: acc)
        (*@ val same : l:int list -> {v:int list | elements v = elements l} *)
        let same l = onto l []""",
    "matrices": """
        open Bigarray
        let check m = assert (Array2.dim2 m = Array2.dim1 m + 1)
        let main n = if n > 0 then check (Array2.create float64 c_layout n (n + 1))""",
    "slices": """
        let check a start count = assert (start + count <= Array.length a)
        let main a start = check a start (Array.length a - start)""",
}
PAPER = {
    "max": """
        let max x y = if x > y then x else y
        let main (a : int) b = assert (max a b >= a && max a b >= b)""",
    "sum": """
        let rec sum k = if k < 0 then 0 else let s = sum (k - 1) in s + k
        let main n = assert (sum n >= 0 && sum n >= n)""",
    "arraymax": """
        let max x y = if x > y then x else y
        let foldn n b f =
          let rec loop i c = if i < n then loop (i + 1) (f i c) else c in
          loop 0 b
        let arraymax a =
          let am l m = max a.(l) m in
          foldn (Array.length a) 0 am
        let main a = assert (arraymax a >= 0)""",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(program, *qualifiers):
    options = {"discover": False, "default_qualifiers": False, "ideal": True}
    return liquid.check("program.ml", text=program, qualifiers=qualifiers, **options).files[0]


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_each_shipped_set_proves_something(path):
    assert check(NEEDS[path.stem]).verdict == "unknown"
    assert check(NEEDS[path.stem], str(path)).verdict == "safe"


@pytest.mark.parametrize("name", PAPER)
def test_the_papers_set_proves_the_papers_examples(name):
    assert check(PAPER[name]).verdict == "unknown"
    assert check(PAPER[name], "paper").verdict == "safe"


@pytest.mark.parametrize(
    "qualifier",
    [
        "v = 3 * _",
        "ν = 3 * ⋆",
        "v = 3 * n",
        "qualif Triple(x) :\n  (* of any variable *)\n  x = 3 * _",
        "v <= 3 * _\r\n\r\nv >= 3 * _\r\n",
        "qualif T(_V): _V = 3 * ~A",
        "qualif T(_V)(A: int): _V = [2, 3] * ~A",
        "qualif T(_V): _V = ^ * ~A",
        "qualif T(_V): _V { <=, >= } 3 * ~A",
        "qualif T(_V): _V { * * } 3 * ~A",
        "qualif T(_V): _V = (4 * ~A) {< +, - >} ~A",
    ],
)
def test_each_spelling_gives_the_proof(qualifier):
    Path("mine.quals").write_text(f"0 <= v\n{qualifier}", encoding="utf-8", newline="")
    file = check(TRIPLE, "mine.quals")
    assert (file.verdict, file.warnings) == ("safe", ())


@pytest.mark.parametrize("qualifier", ["v = 2 * _", "v <= 3 * _", "false"])
def test_a_wrong_or_weak_qualifier_proves_nothing(qualifier):
    Path("mine.quals").write_text(f"0 <= v\n{qualifier}")
    assert check(TRIPLE, "mine.quals").verdict == "unknown"


def test_files_on_the_command_line_add_up():
    Path("triple.ml").write_text(TRIPLE)
    Path("low.quals").write_text("v >= 3 * _")
    Path("high.quals").write_text("v <= 3 * _")
    command = ["check", "--no-discover", "triple.ml", "-q", "low.quals"]
    assert cli.run(command) == 1
    assert cli.run([*command, "--qualifiers", "high.quals"]) == 0


def test_the_default_set_can_be_left_out():
    Path("clear.ml").write_text(CLEAR)
    assert cli.run(["check", "--no-discover", "clear.ml"]) == 0
    assert cli.run(["check", "--no-discover", "--no-default-qualifiers", "clear.ml"]) == 1


def test_a_users_file_comes_before_a_shipped_set_of_that_name():
    assert check(CLEAR, "paper.quals").verdict == "safe"
    Path("paper.quals").write_text("0 <= v")
    assert check(CLEAR, "paper.quals").verdict == "unknown"


def test_a_missing_file_is_an_error():
    (error,) = check(CLEAR, "missing.quals").errors
    assert error.location.path == "missing.quals"


@pytest.mark.parametrize("name", ["program.quals", "program.hquals"])
def test_a_syntax_error_is_located_in_the_side_file(name):
    Path(name).write_text("qualif Low(v) : 0 <= v\nqualif High(v) : v < )\n")
    (error,) = check(CLEAR).errors
    assert (error.location.path, error.location.line, error.location.column) == (name, 2, 21)


@pytest.mark.parametrize("idle", ["v < ceiling", "weight v > 0", "dim2 v = 3"])
def test_an_idle_qualifier_gets_a_warning_and_the_rest_still_work(idle):
    Path("program.quals").write_text(f"v < len _\n{idle}\n")
    file = check(CLEAR)
    (warning,) = file.warnings
    assert (file.verdict, warning.location.path, warning.location.line) == (
        "safe",
        "program.quals",
        2,
    )


DISCOVERY = sorted((Path(__file__).parent / "programs" / "discovery").glob("*.ml"))
UNRELATED = """
let rec spare_count k = if k >= 37 then k else spare_count (k + 5)
let spare_table = Array.init 11 (fun k -> spare_count k)
"""


def renamed(program):
    """Each name that a `let` or a `for` binds gets a new one, in reverse alphabetical order."""
    heads = re.findall(r"\b(?:let rec|let|and|for) ([\w, ]+) =", program)
    names = sorted({name for head in heads for name in re.findall(r"\w+", head)}, reverse=True)
    new = {name: f"name{index:02}" for index, name in enumerate(names)}
    return re.sub(r"(?<![.\w])\w+", lambda word: new.get(word[0], word[0]), program)


@pytest.mark.parametrize("path", DISCOVERY, ids=lambda path: path.stem)
def test_discovery_does_not_depend_on_names_or_on_unrelated_definitions(path):
    program = path.read_text()
    verdict = "unsafe" if path.stem.endswith("_bug") else "safe"
    assert renamed(program) != program
    for variant in UNRELATED + renamed(program), program + UNRELATED:
        assert liquid.check(text=variant).files[0].verdict == verdict, variant


@pytest.mark.parametrize("order", [list, reversed])
def test_discovery_does_not_depend_on_the_order_of_definitions(order):
    programs = [path.read_text() for path in DISCOVERY if not path.stem.endswith("_bug")]
    (file,) = liquid.check(text="\n".join(order(programs))).files
    assert file.verdict == "safe", [each for each in file.checks if each.message]
