"""Several files at once: what they share, and what they must not."""

import json
from pathlib import Path

import pytest

import liquid
from liquid import cli
from liquid.driver import run as checking
from liquid.driver.workspace import Project
from liquid.options import Options

SHARE = "let share d = 10 / d\n"

BUILT_IN = {"front_end": "builtin"}


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Writes the files and checks their folder, or else `paths`. Gives the reports by path."""
    monkeypatch.chdir(tmp_path)

    def run(files, paths=(".",), **options):
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        return {
            f.path.removeprefix("./"): f for f in liquid.check(*paths, **BUILT_IN | options).files
        }

    return run


def verdicts(reports):
    return {path: report.verdict for path, report in reports.items()}


def findings(report):
    failed = [each for each in report.checks if each.status in ("unproved", "refuted")]
    return [(each.location.line, each.kind) for each in failed]


def error(report):
    (only,) = report.errors
    return only.location.line, only.text


def test_a_precondition_is_inferred_from_callers_in_other_files(check):
    reports = check({"util.ml": SHARE, "main.ml": "let main () = Util.share 2"}, program=True)
    assert verdicts(reports) == {"main.ml": "safe", "util.ml": "safe"}
    assert (reports["util.ml"].entries, reports["util.ml"].helpers) == ((), ("share",))
    assert (reports["main.ml"].entries, reports["main.ml"].checks) == (("main",), ())


def test_a_bad_call_is_found_at_the_check(check):
    reports = check({"util.ml": SHARE, "main.ml": "let main () = Util.share 0"}, program=True)
    assert (findings(reports["util.ml"]), findings(reports["main.ml"])) == ([(1, "divisor")], [])
    assert verdicts(reports) == {"main.ml": "safe", "util.ml": "unsafe"}


def test_a_val_puts_the_blame_on_the_caller(check):
    spec = "val share : {d:int | 0 < d} -> int"
    reports = check({"util.ml": SHARE, "util.mlq": spec, "main.ml": "let x = Util.share 0"})
    assert (findings(reports["util.ml"]), findings(reports["main.ml"])) == ([], [(1, "spec")])
    assert verdicts(reports) == {"main.ml": "unsafe", "util.ml": "safe"}


def test_results_carry_through_an_interface_whose_values_are_entries(check):
    files = {
        "util.ml": SHARE + "let last a = Array.length a - 1",
        "util.mli": "val share : int -> int val last : 'a array -> int",
        "main.ml": "let f a = if Array.length a > 0 then a.(Util.last a) else Util.share 1",
    }
    reports = check(files)
    assert verdicts(reports) == {"main.ml": "safe", "util.ml": "unsafe"}
    assert reports["util.ml"].entries == ("share", "last")


def test_reports_come_in_the_order_given_and_groups_are_checked_on_demand(check):
    files = {"main.ml": "let x = Util.share 1", "other.ml": "", "util.ml": SHARE}
    assert list(check(files, list(files))) == list(files)
    groups = []

    def work(program):
        groups.append([unit.path for unit in program.units])
        return groups[-1]

    project = Project(list(files), Options())
    results = checking.each_file(project, work, repr)
    assert (next(results), groups) == ("main.ml", [["util.ml", "main.ml"]])
    assert list(results) == ["other.ml", "util.ml"] and len(groups) == 2


def test_a_module_is_sought_in_the_folder_first(check):
    files = {
        "a/util.ml": "let n = 1",
        "a/main.ml": "let x = 1 / Util.n",
        "b/util.ml": "let n = 0",
        "b/main.ml": "let x = 1 / Util.n + Only.n",
        "c/only.ml": "let n = 0",
        "c/main.ml": "let x = Util.n",
    }
    reports = check(files)
    assert [reports[f"{each}/main.ml"].verdict for each in "abc"] == ["safe", "unsafe", "unknown"]
    assert "./a/util.ml or ./b/util.ml" in reports["c/main.ml"].unsupported[0].text


def test_a_file_takes_a_library_name_only_in_its_folder(check):
    files = {
        "a/list.ml": "let mine = List.length [ 1 ]",
        "a/main.ml": "let x = 1 / List.mine + Stdlib.List.length []",
        "b/main.ml": "let x = List.length []",
    }
    assert set(verdicts(check(files)).values()) == {"safe"}


@pytest.mark.parametrize(
    "text",
    [
        "let x = Util.share (",
        "let x = Util.share 1 + true",
        "open Util let x = share true",
        "let x = Util.share 1 (*@ val x : {v:int | v < nothing} *)",
        "let x = object method m = Util.share 0 end",
    ],
)
def test_code_that_is_not_checked_may_call_what_it_mentions(text, check):
    files = {"util.ml": SHARE, "good.ml": "let x = Util.share 1", "bad.ml": text, "other.ml": ""}
    reports = check(files, program=True)
    assert reports["bad.ml"].verdict != "safe"
    assert reports["good.ml"].verdict == reports["other.ml"].verdict == "safe"
    assert findings(reports["util.ml"]) == [(1, "divisor")]
    assert "bad.ml has" in reports["util.ml"].warnings[0].text


def test_it_leaves_the_other_values_alone(check):
    files = {"util.ml": SHARE + "let n = 1", "a.ml": "let x = Util.share 1", "b.ml": "Util.n +"}
    reports = check(files, program=True)
    assert verdicts(reports) == {"a.ml": "safe", "b.ml": "error", "util.ml": "safe"}


@pytest.mark.parametrize("text", ["let n = (", "let n = 1 (*@ val n : {v:int | v < nothing} *)"])
def test_the_users_of_a_wrong_file_are_told(text, check):
    reports = check({"util.ml": text, "a.ml": "\nlet x = Util.n", "b.ml": "let x = A.x"})
    assert error(reports["a.ml"]) == (2, "`Util` comes from ./util.ml, which has an error")
    assert "a.ml" in error(reports["b.ml"])[1]


def test_a_cycle_is_an_error(check):
    reports = check({"a.ml": "let x = B.x", "b.ml": "\nlet x = A.x"})
    assert error(reports["b.ml"]) == (
        2,
        "these files depend on each other: ./a.ml -> ./b.ml -> ./a.ml",
    )
    assert reports["a.ml"].verdict == "error"


def test_a_neighbour_that_is_not_checked_gets_a_hint(check):
    reports = check({"util.ml": "", "main.ml": "let x = Util.n"}, ["main.ml"])
    assert "name it too" in reports["main.ml"].unsupported[0].text


def test_other_libraries_are_trusted_and_said_to_be(check):
    files = {
        "lib/base.mli": "type t val make : int -> t",
        "lib/ext.mli": "val size : Base.t -> int",
        "lib/broken.mli": "val (",
        "src/util.ml": "let n = Ext.size (Base.make 1)",
        "src/main.ml": 'external c : int -> int = "c"\nlet x = c 1 / Util.n',
        "src/other.ml": "let x = Broken.x",
    }
    reports = check(files, ["src"], include=["lib"], ideal=True)
    assert set(reports["src/util.ml"].assumptions) == {
        "`Ext.size` does not fail",
        "`Base.make` does not fail",
    }
    assert reports["src/main.ml"].assumptions == ("`c` does not fail",)
    assert findings(reports["src/main.ml"]) == [(2, "divisor")]
    assert "lib/broken.mli, which has an error in line 1" in error(reports["src/other.ml"])[1]
    assert "no such folder" in error(check({}, ["src/util.ml"], include=["no"])["src/util.ml"])[1]


@pytest.mark.parametrize("entry", ["share", "Util.share"])
def test_an_entry_may_be_in_any_file(entry, check):
    reports = check({"util.ml": SHARE, "main.ml": "let f () = Util.share 1"}, entries=[entry])
    assert (reports["util.ml"].entries, reports["main.ml"].entries) == (("share",), ())
    assert verdicts(reports) == {"main.ml": "safe", "util.ml": "unsafe"}
    assert set(verdicts(check({}, entries=["Main.share"])).values()) == {"error"}


def test_a_file_knows_only_what_the_files_that_it_needs_have_found(check):
    files = {
        "base.ml": "let n = read_int ()",
        "a.ml": "let () = if Base.n < 1 then exit 1\nlet ok = ()",
        "b.ml": "let () = if Base.n > 9 then exit 1\nlet x = 1 / Base.n",
        "both.ml": "let () = A.ok; ignore B.x; assert (0 < Base.n && Base.n < 10)",
    }
    assert [path for path, report in check(files).items() if findings(report)] == ["b.ml"]


def test_another_file_may_have_written_to_a_cell_first(check):
    files = {"base.ml": "let r = ref 1", "a.ml": "let x = 1 / !Base.r", "z.ml": "Base.r := 0"}
    assert findings(check(files)["a.ml"]) == [(1, "divisor")]


def test_entries_do_not_wait_for_the_files_that_use_them(check):
    files = {"util.ml": SHARE, "main.ml": "let () = ignore Util.share; exit 0"}
    assert findings(check(files, library=True)["util.ml"]) == [(1, "divisor")]


def test_a_functor_keeps_its_checks(check):
    files = {
        "make.ml": "module F (X : sig val n : int end) = struct let x = 1 / X.n end",
        "main.ml": "module M = Make.F (struct let n = 0 end)",
    }
    reports = check(files)
    assert (reports["make.ml"].verdict, reports["main.ml"].checks) == ("unsafe", ())


def test_qualifiers_apply_to_the_group(check):
    files = {"util.ml": SHARE, "main.ml": "let f () = Util.share 2"}
    bare = {"default_qualifiers": False, "discover": False, "program": True}
    assert check(files, **bare)["util.ml"].verdict == "unknown"
    assert check({"main.quals": "0 < v"}, **bare)["util.ml"].verdict == "safe"


def test_types_have_the_names_that_they_go_by_in_each_file(check):
    files = {"util.ml": "type t = A let a = A", "main.ml": "let b = Util.a"}
    reports = check(files, types=True)
    assert [(t.name, t.ml) for r in reports.values() for t in r.types] == [
        ("b", "Util.t"),
        ("a", "t"),
    ]


def test_overhead_has_a_row_for_each_file(check, capsys):
    check({"util.ml": SHARE, "main.ml": "let f () = Util.share 2"})
    assert cli.run(["overhead", "--program", "--format", "json", "."]) == 0
    rows = json.loads(capsys.readouterr().out)["programs"]
    assert [(row["program"], row["checks"]) for row in rows] == [("./main.ml", 0), ("./util.ml", 1)]


def test_horn_reads_other_libraries(check, capsys):
    check({"lib/ext.mli": "val n : int", "main.ml": "let x = 1 / Ext.n"})
    assert cli.run(["horn", "-I", "lib", "main.ml"]) == 0
    assert "(check-sat)" in capsys.readouterr().out


def test_refs_of_two_files_are_not_made_together(check):
    files = {
        "a.ml": """module M = struct let n = 1 end
module F (X : sig val n : int end) = struct let () = if X.n > 0 then exit 0 let r = ref 0 end
module K = F (struct let n = 0 end)
let k () = !K.r
let x = ref 0""",
        "b.ml": "module N = A.F (A.M)\nlet g () = A.x := !N.r",
        "c.ml": "let set () = A.x := 5\nlet h () = assert (!A.x < 3)\nlet () = set (); h ()",
    }
    assert findings(check(files)["c.ml"]) == [(2, "assert")]


def test_an_unsupported_declaration_may_give_any_value_of_an_abstract_type(check):
    files = {
        "a.ml": "type t = int let one = 1 let share d = 10 / d module N = Int",
        "a.mli": """type t val one : t val share : t -> int
module N : sig type u := t val pred : u -> u end""",
    }
    assert findings(check(files)["a.ml"]) == [(1, "divisor")]


EXT = """exception E of int exception Same of int exception Stop
val r : int ref
module X : sig end
module F (X : sig end) : sig type t exception Own val n : int val v : t val use : t -> unit end"""
UNKNOWN_OF_AN_INTERFACE = {
    "what a functor writes": "let () = r := 1 module M = F (X) let () = assert (!r = 1)",
    "a constant of two applications": """module M = F (X) module N = F (X)
let () = assert (M.n = N.n)""",
    "an exception of two applications": """module M = F (X) module N = F (X)
let () = match M.Own with N.Own -> () | _ -> assert false""",
    "a constant of a local application": """let get () = let module M = F (X) in M.n
let () = assert (get () = get ())""",
    "that two exceptions differ": """let () =
  match E 1 with E 0 -> () | Same _ -> assert false | _ -> ()""",
    "that an exception is not the library's": """let () =
  match Stop with Exit -> assert false | _ -> ()""",
}


@pytest.mark.parametrize("name", UNKNOWN_OF_AN_INTERFACE)
def test_an_interface_does_not_tell(name, check):
    files = {"lib/ext.mli": EXT, "main.ml": f"open Ext {UNKNOWN_OF_AN_INTERFACE[name]}"}
    report = check(files, ["main.ml"], include=["lib"])["main.ml"]
    assert [kind for _, kind in findings(report)] == ["assert"]


def test_applications_of_an_unknown_functor_share_their_types_and_keep_their_constants(check):
    text = """open Ext module M = F (X) module N = F (X)
let () = M.use N.v; assert (M.n = M.n)
let f () = let module L = F (X) in assert (L.n = L.n)"""
    reports = check({"lib/ext.mli": EXT, "main.ml": text}, ["main.ml"], include=["lib"])
    assert verdicts(reports) == {"main.ml": "safe"}


UNKNOWN_OF_A_PARAMETER = {
    "that it is the same each time": """let set () = last := Some X.n
let get () = match !last with Some n -> assert (n = X.n) | None -> ()""",
    "that its exception is another": """let f () =
  match E 1 with E 0 -> () | X.P _ -> assert false | _ -> ()""",
    "that its type is another": """let f a b (x : X.t) =
  if Array.length a > 0 && Array.length b > 0 then (a.(0) <- 0; b.(0) <- x; assert (a.(0) = 0))""",
    "that its record is another": "let f a (b : _ X.r) = a := 0; b.contents <- 1; assert (!a = 0)",
    "that its functor gives the same each time": """module M = X.G (Int)
let set () = last := Some M.n
let get () = match !last with Some n -> assert (n = M.n) | None -> ()""",
    "which arm catches its exception": """let f b =
  try if b then raise (X.P 1) else raise (E 0) with E n -> assert (n = 0)""",
}


@pytest.mark.parametrize("name", UNKNOWN_OF_A_PARAMETER)
def test_a_functor_does_not_know_of_its_parameter(name, check):
    text = f"""exception E of int let last : int option ref = ref None
module F (X : sig
  type t type 'a r = {{mutable contents : 'a}} val n : int exception P of int
  module G (Y : sig end) : sig val n : int end
end) = struct {UNKNOWN_OF_A_PARAMETER[name]} end"""
    assert [kind for _, kind in findings(check({"a.ml": text})["a.ml"])] == ["assert"]


APPLIED = """module Make (X : sig val n : int end) = struct let share x = x / X.n end
module Half = Make (struct let n = 2 end)"""
HALF = "module Half : sig val share : int -> int end\n"
MAKE = "module Make (X : sig val n : int end) : sig val share : int -> int end\n"


@pytest.mark.parametrize(
    ("interface", "library", "expected"),
    [
        ({}, False, []),
        ({"a.mli": HALF}, False, []),
        ({"a.mli": HALF}, True, []),
        ({"a.mli": MAKE + HALF}, False, [(1, "divisor")]),
        ({}, True, [(1, "divisor")]),
    ],
)
def test_a_public_functor_is_checked_for_any_argument(interface, library, expected, check):
    assert findings(check({"a.ml": APPLIED, **interface}, library=library)["a.ml"]) == expected


MAKER = "functor (X : sig val n : int end) -> sig val share : int -> int end"


@pytest.mark.parametrize(
    ("param", "arg"),
    [(MAKER, "Make"), (f"sig module M : {MAKER} end", "struct module M = Make end")],
)
@pytest.mark.parametrize("interface", [False, True])
def test_an_unknown_functor_may_apply_those_that_it_is_given(param, arg, interface, check):
    unknown = f"module K (F : {param}) : sig end"
    use = f"module R = Ext.K ({arg})"
    if not interface:
        use = f"module H (Ext : sig {unknown} end) = struct {use} end"
    files = {"lib/ext.mli": unknown, "a.ml": f"{APPLIED} {use}"}
    assert findings(check(files, ["a.ml"], include=["lib"])["a.ml"]) == [(1, "divisor")]


def test_a_functor_given_to_an_unknown_one_in_an_expression_is_unsupported(check):
    files = {
        "lib/ext.mli": f"module K (F : {MAKER}) : sig end",
        "a.ml": f"{APPLIED} let f () = let module R = Ext.K (Make) in ()",
    }
    assert verdicts(check(files, ["a.ml"], include=["lib"])) == {"a.ml": "unknown"}


def test_unsupported_code_may_apply_the_functors_that_it_names(check):
    text = f"{APPLIED}\nmodule type T = {MAKER}\nlet packed = (module Make : T)"
    report = check({"a.ml": text})["a.ml"]
    assert (1, "divisor") in findings(report)
    assert all(report.helpers)


@pytest.mark.parametrize(
    ("mention", "found"),
    [
        ("let n : Guard.t = 1", [(2, "divisor")]),
        ("open Guard", [(2, "divisor")]),
        ("module G = Guard", [(2, "divisor")]),
        ("let n = Guard.ready", []),
    ],
)
def test_a_file_is_sure_to_have_run_only_for_those_that_use_its_values(mention, found, check):
    files = {
        "config.ml": "let size = Array.length Sys.argv - 1",
        "guard.ml": "type t = int let ready = true let () = if Config.size = 0 then exit 1",
        "main.ml": f"{mention}\nlet share = 64 / Config.size",
    }
    assert findings(check(files)["main.ml"]) == found


def test_opening_stdlib_may_hide_a_file_named_as_one_of_its_later_modules(check):
    files = {"dynarray.ml": "let get _ _ = 0", "a.ml": "open Stdlib let f a = Dynarray.get a 0"}
    assert verdicts(check(files))["a.ml"] == "unknown"
