"""The cache saves work, and never changes what is reported."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from liquid import cli
from liquid.core.analysis import slicing
from liquid.driver import footprint, run, schedule

HELPER = "let at i = [|1|].(i)\nlet f () = at 0\n"
OTHER = "let g a = if Array.length a > 0 then a.(0) else 0\n"
OVERFLOW = "let f x = if x > 0 then assert (x + 1 > 0)\n"
ABSTRACT = """module M : sig type t val zero : t val get : t -> int end = struct
  type t = int let zero = 0 let get i = [|1|].(i)
end
"""
LOOP = "let f a = let rec go i = if i < Array.length a then (a.(i) <- 0; go (i + 1)) in go 0\n"
PADDED = "let f x = (match x with _ -> (* " + "." * 200 + " *) 0 {:20})\n"


@pytest.fixture(autouse=True)
def small_slices(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(slicing, "SMALL_PROGRAM", 0)


@pytest.fixture
def check(capsys, monkeypatch):
    """Writes files, and gives the exit status, the output, and the slices that were worked on."""
    worked, decide = [], schedule.decide

    def noting(part, *more):
        worked.append(" ".join(b.name for each in part.core.definitions for b in each.uses if b))
        return decide(part, *more)

    monkeypatch.setattr(schedule, "decide", noting)

    def run(files, *flags, paths=("a.ml",)):
        for name, text in ({"a.ml": files} if isinstance(files, str) else files).items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        worked.clear()
        status = cli.run(["check", "-j1", "--format", "json", *flags, *paths])
        return status, capsys.readouterr().out, list(worked)

    return run


def entries():
    return [path for path in Path(os.environ["LIQUID_CACHE_DIR"]).rglob("*") if path.is_file()]


@pytest.mark.skipif(not shutil.which("ocamlc"), reason="OCaml is not installed")
@pytest.mark.parametrize("through", ["neighbour", "dune"])
def test_a_compiled_run_is_known_until_what_the_compiler_reads_changes(check, monkeypatch, through):
    monkeypatch.setattr(footprint, "_TICK", 0)
    Path("a.ml").write_text("let o = object method m = B.x + 1 end\n")
    Path("b.ml").write_text("let x = 1\n")
    if through == "dune":
        if not shutil.which("dune"):
            pytest.skip("dune is not installed")
        Path("dune").write_text("(library (name l))")
        Path("dune-project").write_text("(lang dune 2.9)")
        subprocess.run(["dune", "build", "--root", ".", "@check"], check=True)
    first = check({})[:2]
    with monkeypatch.context() as patch:
        patch.delattr(run, "load")
        assert check({})[:2] == first
    assert first != check({"b.ml": "let x = ()\n"})[:2] == check({}, "--no-cache")[:2]


def test_a_run_that_is_known_does_no_work(check):
    status, output, worked = check(HELPER + OTHER)
    assert worked == ["at f", "g"]
    assert check({}) == (status, output, [])


@pytest.mark.parametrize("text", [HELPER, "let f a = a.(0)\n"])
def test_a_slice_is_known_after_its_lines_shift(check, text):
    check(text + OTHER)
    *shifted, worked = check(f"\n\n  {text}\n{OTHER}")
    assert worked == []
    assert shifted == [*check({}, "--no-cache")[:2]]


@pytest.mark.parametrize("text", [HELPER, "let f a = a.(0)\n"])
def test_only_the_slice_that_changed_is_checked_again(check, text):
    check(OTHER + text)
    assert check(OTHER.replace("else 0", "else\n 10") + text)[2] == ["g"]


EDITS = {
    "a caller": (HELPER, HELPER.replace("at 0", "at 1")),
    "a new caller": (HELPER, HELPER + "let h () = at 1\n"),
    "an interface": (HELPER, {"a.mli": "val at : int -> int"}),
    "an annotation": (HELPER, {"a.mlq": "val at : int -> int"}),
    "a constructor": (
        "type t = A\nlet f (x : t) = match x with A -> 0\n",
        "type t = A | B\nlet f (x : t) = match x with A -> 0\n",
    ),
    "a way out of an abstract type": (
        ABSTRACT,
        ABSTRACT + 'external make : unit -> M.t = "make"\nlet h () = ignore (make ())\n',
    ),
    "a top level that ended every run": (
        OVERFLOW + "let () = exit 0\n",
        OVERFLOW + "let () = print_int 0\n",
    ),
    "a top level that ends every run": (OVERFLOW, OVERFLOW + "let () = exit 0\n"),
    "a value that hides the witness's": (OVERFLOW, OVERFLOW + "let max_int = 0\n"),
    "an `open` that does": (OVERFLOW, OVERFLOW + "open Int32\n"),
    "a line that a message names": (OVERFLOW, "\n" + OVERFLOW),
    "an arm that is never reached": (
        PADDED.format(""),
        PADDED.format("| _ -> 1 / 0"),
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_noticed(check, name):
    old, new = EDITS[name]
    before = check(OTHER + old)
    after = check(OTHER + new if isinstance(new, str) else new)
    assert before[:2] != after[:2] == check({}, "--no-cache")[:2]


@pytest.mark.parametrize("flag", ["--ideal", "--library", "--entry=at"])
def test_a_flag_is_noticed(check, flag):
    before = check(OVERFLOW + HELPER.replace("let f", "let h"))
    assert before[:2] != check({}, flag)[:2] == check({}, flag, "--no-cache")[:2]


def test_a_qualifier_is_noticed(check):
    flags = "--no-discover", "--no-default-qualifiers"
    assert check({"a.ml": LOOP + OTHER, "a.quals": "v <= 0"}, *flags)[0] == 1
    assert check({"a.quals": "0 <= v"}, *flags)[0] == 0


def test_an_included_interface_is_noticed(check):
    text = OTHER + "let f x = match x with B.One -> 0\n"
    assert check({"a.ml": text, "lib/b.mli": "type t = One"}, "-I", "lib")[0] == 0
    assert check({"lib/b.mli": "type t = One | Two"}, "-I", "lib")[0] == 1


def test_a_neighbour_that_moves_is_noticed(check):
    files = {"x/a.ml": "let f () = 1 / Z.n", "x/z.ml": "let n = 0", "y/zz.ml": ""}
    paths = "x/a.ml", "y/zz.ml"
    before = check(files, paths=paths)
    os.rename("x/z.ml", "y/z.ml")
    assert before[:2] != check({}, paths=paths)[:2] == check({}, "--no-cache", paths=paths)[:2]


def test_a_certificate_has_the_present_lines(check):
    check(HELPER + OTHER, "--certificate", "proof")
    check("\n" + HELPER + OTHER, "--certificate", "proof")
    assert "index at line 4" in Path("proof").read_text()


def flipped(content):
    at = random.Random(1).randrange(len(content))
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[:-9],
    "one bit": flipped,
    "reworded": lambda content: content.replace(b"refuted", b"proved") + b" ",
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_entry_is_not_there(check, name):
    first = check("let f a = a.(0)\n" + OTHER)
    for path in entries():
        path.write_bytes(DAMAGE[name](path.read_bytes()))
    assert check({}) == first
    assert check({})[2] == []


def test_an_entry_under_another_key_is_not_there(check):
    first = check(HELPER + OTHER)
    paths = entries()
    contents = [path.read_bytes() for path in paths]
    for path, content in zip(paths, [*contents[1:], contents[0]], strict=True):
        path.write_bytes(content)
    assert check({}) == first


def test_another_user_s_entries_are_not_there(check, monkeypatch, tmp_path):
    first = check(HELPER + OTHER)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "other"))
    assert check({}) == first


@pytest.mark.parametrize("variable", ["LIQUID_CACHE_DIR", "XDG_STATE_HOME"])
def test_a_folder_that_cannot_be_written_only_costs_time(check, monkeypatch, variable):
    expected = check(HELPER + OTHER, "--no-cache")
    monkeypatch.setenv(variable, os.path.abspath("a.ml"))  # a file, so root cannot either
    assert check({}) == check({}) == expected


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="a pipe has no name")
def test_a_pipe_is_read_once(check):
    for text, status in (OTHER, 0), ("let f a = a.(0)", 1):
        reader, writer = os.pipe()
        os.write(writer, text.encode())
        os.close(writer)
        assert check({}, paths=[f"/dev/fd/{reader}"])[0] == status
        os.close(reader)


def test_a_timeout_is_not_kept(check):
    assert check(LOOP + OTHER, "--timeout", "0")[0] == 1
    assert check({})[0] == 0


def test_no_cache_neither_writes_nor_reads(check):
    first = check(HELPER + OTHER, "--no-cache")
    assert not any(Path(os.environ["LIQUID_CACHE_DIR"]).parent.iterdir())
    check({})
    assert check({}, "--no-cache") == first
