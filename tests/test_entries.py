"""Which values are entries, and what the report says of the others."""

import json
from pathlib import Path

import pytest

import liquid
from liquid import cli

FIRST = "let first s = s.[0]\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Writes the files and checks just those. Gives the reports by path."""
    monkeypatch.chdir(tmp_path)

    def run(files, **options):
        for name, text in files.items():
            Path(name).write_text(text)
        paths = [name for name in files if name.endswith(".ml")]
        return {file.path: file for file in liquid.check(*paths, **options).files}

    return run


def failing(report):
    return [each.location.line for each in report.findings]


@pytest.mark.parametrize(
    ("rest", "entries"),
    [
        ("let _ = first", "first"),
        ("let () = ignore first", "first"),
        ("let _ = (first, [ first ], Some first, [| first |], ref first)", "first"),
        ("let _ = fun () -> first {|a|}", "first"),
        ("let _ = lazy (first {|a|})", "first"),
        ("let _ = List.map first", "first"),
        ("let main () = let _unused = first in 1", "first main"),
        ("let main () = let _local () = first {|a|} in 1", "first main"),
        ("let alias = first let _ = alias", "alias"),
        ("let alias = first let _ = alias let _ = first {|a|}", "alias"),
        ("let on _ = first let part = on 1 let _ = part", "part"),
        ("let on _ s = first s let part = on 1 let _ = part", "part"),
        ("type t = { f : string -> char } let all = { f = first } let _ = all", "all"),
        ("let old () = first {|a|} let old = 1", "first old"),
        ("module M : sig end = struct let f () = first {|a|} end", "first"),
        ("open struct let rec f () = first {|a|} and g () = f () end", "first"),
    ],
)
def test_a_mention_is_no_use(rest, entries, check):
    report = check({"a.ml": FIRST + rest})["a.ml"]
    assert (" ".join(report.entries), failing(report)) == (entries, [1])


@pytest.mark.parametrize(
    "rest",
    [
        "let _ = first {|a|}",
        "let alias = first let _ = alias {|a|}",
        "let old = first {|a|} let old () = ()",
        "let _ = List.map first [ {|a|} ]",
        "let f, _ = (first, 1) let _ = f {|a|}",
        "let all = [ first ] let _ = List.map (fun f -> f {|a|}) all",
        "let get () = first let _ = get () {|a|}",
        "let later = lazy (first {|a|}) let _ = Lazy.force later",
        "module M : sig end = struct let f () = first {|a|} let _ = f () end",
    ],
)
def test_a_call_is_a_use(rest, check):
    report = check({"a.ml": FIRST + rest})["a.ml"]
    assert report.verdict == "safe" and "first" in report.helpers


TESTED = {"util.ml": FIRST, "test.ml": "let _ = Util.first {|a|}"}


def test_a_use_in_another_file_does_not_count(check):
    assert failing(check(TESTED)["util.ml"]) == [1]


def test_nor_does_unchecked_code_in_another_file(check):
    report = check({"util.ml": FIRST, "test.ml": "let _ = object method m = Util.first end"})
    assert (report["util.ml"].entries, report["util.ml"].verdict) == (("first",), "unsafe")


@pytest.mark.parametrize("interface", [{}, {"util.mli": "val first : string -> char"}])
def test_in_a_whole_program_it_does(interface, check):
    report = check(TESTED | interface, program=True)["util.ml"]
    assert (report.verdict, report.entries, report.helpers) == ("safe", (), ("first",))
    assert check(TESTED | interface, program=True, library=True)["util.ml"].verdict == "unsafe"


SEALED = """module Outer : sig
  module Make : sig type t val empty : unit -> t end
  val head : Make.t -> char
end = struct
  module Make = struct type t = string let empty () = "" end
  let head s = ignore (Make.empty ()); s.[0]
end
module Open = struct let one () = 1 let two () = one () + 1 end
"""


@pytest.mark.parametrize("program", [False, True])
def test_one_entry_of_a_signature_makes_them_all_entries(program, check):
    report = check({"a.ml": SEALED}, program=program)["a.ml"]
    assert report.entries == ("Outer.Make.empty", "Outer.head", "Open.two")
    assert failing(report) == [6]


def test_a_signature_that_is_all_used_has_no_entry(check):
    text = f"module M : sig val first : string -> char end = struct {FIRST} end"
    report = check({"a.ml": text + " let _ = M.first {|a|}"})["a.ml"]
    assert (report.verdict, report.entries) == ("safe", ())


def test_named_entries_are_just_those(check):
    assert check({"a.ml": SEALED}, entries=["Outer.head"])["a.ml"].entries == ("Outer.head",)


FUNCTOR = {
    "make.ml": "module F (X : sig val n : int end) = struct let share x = x / X.n end",
    "main.ml": "module M = Make.F (struct let n = 2 end)",
}


def test_a_functor_that_only_another_file_applies_is_checked_for_any_argument(check):
    assert failing(check(FUNCTOR)["make.ml"]) == [1]


def test_in_a_whole_program_it_is_checked_for_its_applications(check):
    report = check(FUNCTOR, program=True)["make.ml"]
    assert (report.verdict, report.entries, report.helpers) == ("safe", (), ("F",))
    unused = FUNCTOR | {"main.ml": "open Make"}
    assert failing(check(unused, program=True)["make.ml"]) == [1]


def test_the_report_names_what_is_proved_only_for_its_users(check, capsys):
    text = """let size = 2 let table = Array.make size 0 let state = (ref 0, 1)
    module F (X : sig end) = struct end module M = F (struct end)
    let read () = table.(!(fst state)) let main () = read ()"""
    assert check({"a.ml": text})["a.ml"].helpers == ("table", "state", "read", "F")
    cli.run(["check", "a.ml"])
    assert capsys.readouterr().out.endswith("callers here: table, state, read, F\n")


def test_the_text_counts_the_names_past_ten(check, capsys):
    chain = "let f0 () = () " + " ".join(f"let f{n + 1} () = f{n} ()" for n in range(13))
    assert len(check({"a.ml": chain})["a.ml"].helpers) == 13
    cli.run(["check", "a.ml"])
    assert capsys.readouterr().out.endswith("f8, f9, and 3 more\n")


@pytest.mark.parametrize(
    ("settings", "flags", "verdict"),
    [
        ("", ["--program"], "safe"),
        ("program = true", [], "safe"),
        ("program = true", ["--no-program"], "unsafe"),
        ("program = true", ["--library"], "unsafe"),
        ("library = true", ["--program"], "safe"),
    ],
)
def test_program_is_a_flag_and_a_setting(settings, flags, verdict, check, capsys):
    check(TESTED)  # the cache must not answer with this
    Path("liquid.toml").write_text(settings)
    cli.run(["check", "--format", "json", *flags, "util.ml", "test.ml"])
    assert json.loads(capsys.readouterr().out)["files"][0]["verdict"] == verdict


def test_optimize_takes_a_file_for_a_whole_program_only_by_the_flag(check, capsys):
    check({"a.ml": FIRST + "let _ = first {|a|}"})
    Path("liquid.toml").write_text("program = true")
    assert cli.run(["optimize", "a.ml", "-o", "kept.ml"]) == 0
    assert "unsafe_get" not in Path("kept.ml").read_text()
    assert cli.run(["optimize", "--program", "a.ml", "-o", "removed.ml"]) == 0
    assert "unsafe_get" in Path("removed.ml").read_text()
    assert "safe only if no other file uses it" in capsys.readouterr().out


NEVER_CALLED = [
    ("let main () = if false then first {|a|} else 'a'", "first main"),
    ("let debug = false let main () = if debug then ignore (first {|a|})", "first main"),
    ("let main n = if n > 0 && n < 0 then ignore (first {|a|})", "first main"),
    ("let main () = ignore (exit 0); first {|a|}", "first main"),
    ("let main () = List.map first []", "first main"),
    ("let drop _ = () let main () = drop first", "first main"),
    ("let table = Hashtbl.create 1 let () = Hashtbl.add table 0 first", "first"),
    ("let both = (first, 1) let main () = snd both", "both main"),
    ("let both = (first, succ) let main () = snd both 1", "first main"),
    ("let other () = 1 let both = (first, other) let main () = snd both ()", "first main"),
    ("let both = ((fun s -> first s), fun () -> 1) let main () = snd both ()", "both main"),
    ("let make () = print_newline (); fun s -> first s let _ = make ()", "make"),
    ("let on (Some _) s = first s let _ = on (Some 1)", "on"),
    ("let on s = first s let _ = first {|a|} let main () = false && on {|a|} = 'a'", "on main"),
    ("let on s = false && first s = 'a' let main () = false && on {|a|}", "first on main"),
]


@pytest.mark.parametrize(("rest", "entries"), NEVER_CALLED)
def test_nor_is_a_call_that_no_run_makes(rest, entries, check):
    report = check({"a.ml": FIRST + rest})["a.ml"]
    assert " ".join(report.entries) == entries and 1 in failing(report)


def test_a_function_that_only_fails_is_meant_to_be_out_of_reach(check):
    text = "let impossible () = assert false let f n = if n * 0 = 1 then impossible () else n"
    report = check({"a.ml": text})["a.ml"]
    assert (report.verdict, report.entries) == ("safe", ("f",))


def test_a_call_that_only_the_data_rules_out_is_a_use(check):
    text = """let swap a i = let x = a.(i) in a.(i) <- a.(i + 1); a.(i + 1) <- x
    let () = let a = Array.make 9 0 in for i = 0 to 7 do if a.(i) > a.(i + 1) then swap a i done"""
    report = check({"a.ml": text})["a.ml"]
    assert (report.verdict, report.helpers) == ("safe", ("swap",))
    assert "vacuously" in report.warnings[0].text


def test_a_check_that_always_fails_makes_no_entry_of_what_follows(check):
    report = check({"a.ml": FIRST + "let main () = assert (1 = 2); first {|a|}"})["a.ml"]
    assert (report.entries, failing(report)) == (("main",), [2])


@pytest.mark.parametrize("call", ["Util.first {|a|}", "Util.log true"])
def test_another_file_does_not_bring_dead_code_to_life(call, check):
    util = FIRST + "let log on = if on then print_char (first {|a|}) let main () = log false"
    alone, tested = check({"util.ml": util}), check({"util.ml": util, "test.ml": f"let _ = {call}"})
    assert failing(alone["util.ml"]) == failing(tested["util.ml"]) == [1]


def test_each_slice_and_the_cache_agree_on_what_is_called(check):
    long = [f"let f{n} a = if Array.length a > {n} then a.({n}) else 0\n" for n in range(99)]
    text = FIRST + "let main () = false && first {|a|} = 'a'\n" + "".join(long)
    for more in "", "let extra = 1":
        assert failing(check({"a.ml": text + more})["a.ml"]) == [1]


@pytest.mark.parametrize("command", [["qualifiers", "a.ml"], ["explain", "a.ml:1"]])
def test_other_commands_have_the_same_entries(command, check):
    check({"a.ml": FIRST + NEVER_CALLED[0][0]})
    assert cli.run(command) == 1


def test_an_external_may_be_named_as_an_entry(check):
    files = {"m.ml": 'module C = struct external size : string -> int = "%string_length" end'}
    assert check(files, entries=["C.size"])["m.ml"].verdict == "safe"
    assert check(files, entries=["C.length"])["m.ml"].verdict == "error"
