"""A value keeps its check, and its signature's rule for entries, however it is exported."""

import shutil
import subprocess
from pathlib import Path

import pytest

import liquid

GET = "val get : int array -> int -> int"
SEALED = f"module A : sig {GET} end = Array "
DIVIDE = 'external d : int -> int -> int = "%divint" let half x = d x 2'


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Writes the files and checks them all. Gives the reports."""
    monkeypatch.chdir(tmp_path)

    def run(files, **options):
        for name, text in files.items():
            Path(name).write_text(text)
        paths = [name for name in files if name.endswith(".ml")]
        return liquid.check(*paths, cache=False, **options).files

    return run


def findings(reports):
    return [(c.kind, c.location.path, c.location.excerpt[1]) for r in reports for c in r.findings]


@pytest.mark.parametrize(
    ("code", "interface"),
    [
        ("include Array", GET),
        ("module A = Array", f"module A : sig {GET} end"),
        ("module F (X : sig end) = Array", f"module F (X : sig end) : sig {GET} end"),
        (SEALED, None),
        (f"module type S = sig {GET} end module F (X : sig end) : S = Array", None),
        (f"module F (X : sig {GET} end) = X module A = F (Array)", None),
        (f"module type S = sig {GET} end module A : S = Array module B : S = Array"
         " let _ = A.get [| 1 |] 0", None),
        (f"module A : sig {GET} val x : int end = struct include Array let x = 1 end"
         " let _ = A.get [| 1 |] 0", None),
    ],
)  # fmt: skip
@pytest.mark.parametrize("program", [False, True])
def test_a_library_value_is_checked_at_its_val(code, interface, program, check):
    files = {"m.ml": code} | ({"m.mli": interface} if interface else {})
    assert findings(check(files, program=program)) == [("index", [*files][-1], GET)]


def test_it_is_checked_at_an_abstract_type(check):
    interface = "type t val mk : unit -> t val get : t -> int -> char"
    (report,) = check({"m.ml": "include Bytes let mk () = create 1", "m.mli": interface})
    assert report.verdict == "unsafe"


def test_a_signature_of_another_file_has_the_check_at_its_name(check):
    files = {"a.ml": f"module type S = sig {GET} end", "b.ml": "module M : A.S = Array"}
    assert findings(check(files)) == [("index", "b.ml", "A.S")]


@pytest.mark.parametrize("interface", ["val d : int -> int -> int", "include module type of A"])
def test_a_primitive_of_another_file_is_checked(interface, check):
    reports = check({"a.ml": DIVIDE, "b.ml": "include A", "b.mli": interface})
    assert [each[:2] for each in findings(reports)] == [("divisor", "a.ml")]


def test_a_library_value_that_an_unknown_functor_gets_is_checked(check):
    code = f"module G (F : functor (X : sig {GET} end) -> sig end) = F (Array)"
    assert findings(check({"m.ml": code})) == [("index", "m.ml", "Array")]


@pytest.mark.parametrize("code", ["include Array", "module A = Array"])
def test_with_no_val_the_values_are_the_librarys(code, check):
    (report,) = check({"m.ml": code}, library=True)
    assert (report.verdict, report.checks) == ("safe", ())


@pytest.mark.parametrize("program", [False, True])
def test_one_that_is_used_is_checked_only_at_its_uses(program, check):
    (report,) = check({"m.ml": SEALED + "let _ = A.get [| 1 |] 0"}, program=program)
    assert (report.verdict, len(report.checks)) == ("safe", 1)
    assert not (report.entries or report.helpers or report.warnings)


@pytest.mark.parametrize(
    ("rest", "entries"), [("", ("M.f", "M.odd")), ("let _ = M.odd (module struct end)", ())]
)
def test_an_unsupported_value_that_nothing_mentions_is_an_entry(rest, entries, check):
    code = """module type T = sig end
      module M : sig val f : int -> int val odd : (module T) -> unit end = struct
        let f x = 10 / x let odd (module _ : T) = () end
      let _ = M.f 1 """
    (report,) = check({"m.ml": code + rest}, front_end="builtin")
    assert report.entries == entries
    assert [each.status for each in report.checks] == ["refuted" if entries else "proved"]


@pytest.mark.parametrize(("default", "verdict"), [(1, "safe"), (0, "unsafe")])
def test_an_annotated_binding_takes_the_default(default, verdict, check):
    code = f"""let f ?(by = {default}) x = x / by
      let g : int -> int = f
      let () = ignore (g 1)"""
    assert check({"m.ml": code})[0].verdict == verdict
    if shutil.which("ocaml"):
        run = subprocess.run(["ocaml", "m.ml"], capture_output=True, text=True)
        assert ("Division_by_zero" in run.stderr) == (verdict == "unsafe")


@pytest.mark.parametrize("pattern", ["(g : int -> int)", "g : 'a. int -> int"])
def test_other_annotations_keep_optional_parameters(pattern, check):
    assert check({"m.ml": f"let f ?(by = 1) x = x + by let {pattern} = f"})[0].verdict == "error"
