"""No proof, and no witness, relies on when OCaml reads the mutable parts of a pattern."""

import shutil
import subprocess

import pytest

import liquid
from liquid import cli

TYPES = """
type pair = { mutable a : int; mutable b : int }
type box = { mutable inner : pair; mutable slot : int option }
"""
# Each is safe while EFFECT does nothing, and may fail if it is the write that follows.
MATCHES = {
    "two fields": (
        """let r = { a = 1; b = 1 } in
        match r with
        | { a = 0; _ } -> 0
        | { a = 1; b = 1 } when EFFECT; false -> 0
        | { a; b } -> assert (a = b); 0""",
        "r.a <- 5; r.b <- 5",
    ),
    "nested fields": (
        """let r = { inner = { a = 1; b = 1 }; slot = None } in
        match r with
        | { inner = { a = 0; _ }; _ } -> 0
        | _ when EFFECT; false -> 0
        | { inner = { a; b }; _ } -> assert (a = b); 0""",
        "r.inner <- { a = 5; b = 5 }",
    ),
    "refs": (
        """let x = ref 1 and y = ref 1 in
        match (x, y) with
        | { contents = 0 }, _ -> 0
        | _ when EFFECT; false -> 0
        | { contents = a }, { contents = b } -> assert (a = b); 0""",
        "x := 5; y := 5",
    ),
    "one ref read twice": (
        """let x = ref 1 in
        match (x, x) with
        | { contents = 0 }, _ -> 0
        | _ when EFFECT; false -> 0
        | { contents = a }, { contents = b } -> assert (a = b); 0""",
        "x := 5",
    ),
    "array elements": (
        """let r = [| 1; 1 |] in
        match r with
        | [| 0; _ |] -> 0
        | _ when EFFECT; false -> 0
        | [| a; b |] -> assert (a = b); 0
        | _ -> 0""",
        "r.(0) <- 5; r.(1) <- 5",
    ),
    "a variable and the field": (
        """let r = ref 1 in
        match r with
        | { contents = 0 } -> 0
        | _ when EFFECT; false -> 0
        | { contents = a } -> assert (a = !r); 0""",
        "r := 5",
    ),
    "a test and its alias": (
        """let r = ref 1 in
        match r with
        | { contents = 1 } when EFFECT; false -> 0
        | { contents = 1 as a } -> 10 / a
        | _ -> 0""",
        "r := 0",
    ),
    "function": (
        """let r = ref 1 in
        r |> function
        | { contents = 0 } -> 0
        | _ when EFFECT; false -> 0
        | { contents = a } -> 10 / a""",
        "r := 0",
    ),
    "exception arms": (
        """let exception E of int ref in
        let r = ref 1 in
        try raise (E r) with
        | E { contents = 0 } -> 0
        | _ when EFFECT; false -> 0
        | E { contents = a } -> 10 / a""",
        "r := 0",
    ),
    "exhaustiveness": (
        """let r = ref true in
        match r with
        | { contents = false } -> 0
        | _ when EFFECT; false -> 1
        | { contents = true } -> 2""",
        "r := false",
    ),
    "a payload that is gone": (
        """let r = { inner = { a = 1; b = 1 }; slot = Some 1 } in
        match r with
        | { slot = None; _ } -> 0
        | _ when EFFECT; false -> 1
        | { slot = Some n; _ } -> n
        | _ -> 2""",
        "r.slot <- None",
    ),
    "a payload that is gone, and only tested": (
        """let r = ref (Some 1) in
        match (true, r) with
        | false, _ | _, { contents = None } -> 0
        | _ when EFFECT; false -> 1
        | true, { contents = Some 1 } -> 2
        | _ -> 3""",
        "r := None",
    ),
    "a payload that is gone, in an exception": (
        """let exception E of bool * int option ref in
        let r = ref (Some 1) in
        try raise (E (true, r)) with
        | E (false, _) | E (_, { contents = None }) -> 0
        | _ when EFFECT; false -> 1
        | E (true, { contents = Some n }) -> n""",
        "r := None",
    ),
    "a payload that is gone, under a handler": (
        """let r = ref (Some 1) in
        try
          match (true, r) with
          | false, _ | _, { contents = None } -> 0
          | _ when EFFECT; false -> 1
          | true, { contents = Some n } -> n
        with _ -> 2""",
        "r := None",
    ),
    "a case that the part never has": (
        """let r = ref FP_normal in
        match (true, r) with
        | false, _ | _, { contents = FP_zero | FP_infinite | FP_nan } -> 0
        | _ when EFFECT; false -> 1
        | true, { contents = FP_subnormal } -> assert false
        | _ -> 2""",
        "r := FP_zero",
    ),
    "an arm that fits both the old and the new": (
        """let r = ref FP_normal in
        match (true, r) with
        | false, _ | _, { contents = FP_zero } -> 0
        | _ when EFFECT; false -> 1
        | true, { contents = FP_normal | FP_zero } -> 2
        | _ -> assert false""",
        "r := FP_zero",
    ),
    "a guard that calls": (
        """let r = ref 1 in
        let no () = EFFECT; false in
        match r with
        | { contents = 0 } -> 0
        | _ when no () -> 0
        | { contents = a } -> 10 / a""",
        "r := 0",
    ),
}
LAZY = {
    "before the read": """let r = ref 1 in
        match (r, lazy (r := 0)) with { contents = a }, lazy () -> 10 / a""",
    "after the read": """let r = ref 0 in
        match (lazy (r := 1), r) with lazy (), { contents = a } -> assert (a = !r); 0""",
    "between two reads": """let r = { a = 1; b = 1 } in
        match (r, lazy (r.a <- 5; r.b <- 5)) with { a; b }, lazy () -> assert (a = b); 0""",
    "between two alternatives": """let r = ref (Some 1) in
        match (true, r, lazy (r := None; 1)) with
        | _, { contents = None }, _ | false, _, lazy 0 | true, { contents = Some 2 }, _ -> 0
        | _ -> 1""",
    "on a path that need not force it": """let r = ref 1 in
        match (lazy (r := 0; 1), 0) with _, 0 -> 10 / !r | lazy 1, _ -> 0 | _ -> 0""",
}
# Each fails on the versions of OCaml before 5.2, or on those from then on, but not on both.
PARAMETERS = {
    "late read": """let get { contents = x } () = x in
        let r = ref 1 in let g = get r in r := 0; 10 / g ()""",
    "early read": """let get { contents = x } () = x in
        let r = ref 0 in let g = get r in r := 1; 10 / g ()""",
    "cases": """let r = ref 1 in
        let get { contents = x } = function () -> assert (x = 1); 0 in
        let g = get r in r := 0; g ()""",
    "early failure": "let get (Some x) () = x in let _ = get None in 0",
    "late force": """let r = ref 1 in
        let g = (fun (lazy x) () -> x) (lazy !r) in r := 0; 10 / g ()""",
    "early default": "let f ?(x = 1 / 0) () = fun y -> x + y in let _ = f () in 0",
}


def report(body):
    (file,) = liquid.check(text=f"{TYPES} let f () = {body}", cache=False).files
    assert not file.errors
    return file


@pytest.mark.parametrize("name", MATCHES)
def test_a_guard_that_writes_nothing_costs_no_proof(name):
    assert report(MATCHES[name][0].replace("EFFECT", "()")).verdict == "safe"


@pytest.mark.parametrize("name", MATCHES)
def test_after_a_guard_that_writes_each_read_is_old_or_new(name):
    body, write = MATCHES[name]
    assert report(body.replace("EFFECT", write)).verdict == "unknown"


def test_each_of_the_two_checks_of_a_match_is_explained(tmp_path, capsys):
    body, write = MATCHES["a payload that is gone, under a handler"]
    (tmp_path / "a.ml").write_text(f"let f () = {body.replace('EFFECT', write)}")
    cli.run(["explain", f"{tmp_path / 'a.ml'}:3"])
    out = capsys.readouterr().out
    assert out.count("Handled (match)") == out.count("Unproved (match)") == 1


def test_what_holds_of_old_and_new_is_still_proved():
    body = """let r = ref 1 in
        match Some r with
        | Some _ when r := 2; false -> 0
        | Some { contents = a } -> 10 / a
        | None -> 0"""
    assert report(body).verdict == "safe"


@pytest.mark.parametrize("name", LAZY)
def test_a_lazy_pattern_may_be_forced_at_any_time(name):
    assert report(LAZY[name]).verdict == "unknown"


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_parameter_may_be_matched_early_or_late(name):
    assert report(PARAMETERS[name]).verdict == "unknown"


def test_either_way_a_whole_call_is_proved_or_refuted():
    text = """type vector = { mutable items : int array; mutable size : int }
    let sum { items; _ } extra =
      let total = ref extra and i = ref 0 in
      while !i < Array.length items BOUND do total := !total lxor items.(!i); incr i done;
      !total"""
    assert liquid.check(text=text.replace("BOUND", "")).safe
    assert liquid.check(text=text.replace("BOUND", "+ 1")).files[0].verdict == "unsafe"


def test_the_failure_of_a_pattern_is_not_relied_on_before_the_last_argument():
    text = "let f a = let _ = (fun [| x; _ |] () -> x) a in a.(1)"
    assert {each.kind for each in liquid.check(text=text).files[0].findings} == {"match", "index"}


@pytest.mark.skipif(not shutil.which("ocaml"), reason="OCaml is not installed")
def test_ocaml_reads_a_parameter_at_one_of_those_times(tmp_path):
    failed = []
    for name in "early read", "late read":
        (tmp_path / "a.ml").write_text(f"let _ = {PARAMETERS[name]}")
        run = subprocess.run(["ocaml", "a.ml"], cwd=tmp_path, capture_output=True, text=True)
        failed.append("Division_by_zero" in run.stderr)
    assert sorted(failed) == [False, True]


def test_many_guarded_arms_do_not_multiply():
    arms = [f"| {{ a = {n}; b = {n} }} when r.a <- 0; false -> 0" for n in range(16)]
    assert (
        report(f"let r = {{ a = 1; b = 1 }} in match r with {' '.join(arms)} | _ -> 0").checks == ()
    )
