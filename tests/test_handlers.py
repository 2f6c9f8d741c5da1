"""Which failures a `try` excuses."""

import pytest

import liquid
from liquid import cli
from liquid.driver import inputs
from liquid.driver.program import Program
from liquid.driver.units import Unit
from liquid.options import Options

HELPERS = """
let die message = prerr_endline message; exit 1
let usage () : unit = print_string "usage"; exit 2
let fail format = Printf.ksprintf failwith format
let rec report = function [] -> exit 1 | line :: rest -> print_string line; report rest
let rec drain = function [] -> () | _ :: rest -> drain rest
let after_printing k = print_string "!"; k ()
let abort = die
let maybe c = if c then exit 1
"""
SINGLE, LOOP = "a.(i) <- 0", "for k = 0 to i do a.(k) <- 0 done"


def program(code):
    return f"{HELPERS} let f (a : int array) i c : unit = {code}"


def is_excused(code):
    """Of the one access."""
    given = inputs.load("a.ml", Options(), {"a.ml": program(code)})
    (access,) = [
        each for each in Program([Unit.alone(given)], Options()).core.checks if each.kind == "index"
    ]
    return access.handled


@pytest.mark.parametrize(
    ("arms", "expected"),
    [
        ("Not_found | Invalid_argument _ -> ()", True),
        ("Invalid_argument message -> print_string message", True),
        ("(Not_found | Exit) as e -> raise e | _ -> ()", True),
        ("Invalid_argument _ -> () | e -> raise e", True),
        ("Invalid_argument _ when c -> () | _ -> ()", True),
        ("(Exit | Invalid_argument _) as e -> raise e | _ -> ()", False),
        ("(Exit as e) | (Invalid_argument _ as e) -> raise e | _ -> ()", False),
        ('Invalid_argument "index out of bounds" as e -> raise e | _ -> ()', False),
        ("e when c -> raise e | Invalid_argument _ -> ()", False),
        ("Invalid_argument _ when c -> ()", False),
        ("e -> ignore e", False),
    ],
)
@pytest.mark.parametrize("form", ["try", "match"])
def test_no_arm_up_to_the_one_that_takes_it_may_name_it(form, arms, expected):
    if form == "try":
        code = f"try {SINGLE} with {arms}"
    else:
        cases = [arm.partition(" -> ") for arm in arms.replace(" | _ ->", "; _ ->").split("; ")]
        cases = [each for case in cases for each in _split(*case)]
        code = f"match {SINGLE} with () -> () | {' | '.join(cases)}"
    assert is_excused(code) == expected


def _split(pattern, arrow, body):
    body, _, later = body.partition(" | ")
    pattern, when, guard = pattern.partition(" when ")
    yield f"exception ({pattern}){when}{guard}{arrow}{body}"
    if later:
        yield from _split(*later.partition(" -> "))


NEVER_RETURN = [
    "exit 1",
    "raise Exit",
    'failwith "no"',
    'Printf.eprintf "%d" i; flush stderr; invalid_arg "no"',
    "if i = i + 1 then assert false else exit 1",
    "match c with true -> exit 1 | false -> raise Not_found",
    'die "no"',
    '"no" |> abort',
    'die @@ "n" ^ "o"',
    "usage (); print_newline ()",
    'fail "%d and %d" i i',
    'report [ "a" ]',
    "after_printing (fun () -> exit 1)",
    "let stop () = exit 1 in stop ()",
    "ignore (exit 1)",
    "while true do () done",
    "(try exit 1 with _ -> exit 2)",
]
MAY_RETURN = [
    "()",
    "maybe c",
    "if c then exit 1",
    "ignore (c && exit 1)",
    "drain [ 1 ]",
    "after_printing ignore",
    'ignore (fail "%d")',
    "let _stop () = exit 1 in ()",
    "(try raise Exit with Exit -> ())",
    "List.iter die []",
]


@pytest.mark.parametrize("arm", NEVER_RETURN)
def test_an_arm_that_never_returns_excuses_no_loop(arm):
    assert not is_excused(f"try {LOOP} with Invalid_argument _ -> {arm}")
    assert is_excused(f"try {SINGLE} with Invalid_argument _ -> {arm}")


@pytest.mark.parametrize("arm", MAY_RETURN)
def test_one_that_may_return_does(arm):
    assert is_excused(f"try {LOOP} with Invalid_argument _ -> {arm}")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"try print_newline (); {SINGLE} with _ -> exit 1", False),
        (f"try let () = {SINGLE} in () with _ -> exit 1", False),
        (f"try while c do {SINGLE} done with _ -> exit 1", False),
        (f"try let i = i - 1 in if c then {SINGLE} with _ -> exit 1", True),
        (f"match {SINGLE} with () -> usage (); usage () | exception _ -> exit 1", True),
        (f"match {LOOP} with () -> () | exception _ -> exit 1", False),
        (f"try {LOOP} with Invalid_argument _ -> exit 1 | _ -> ()", False),
        (f"try {LOOP} with Exit -> exit 1 | _ -> ()", True),
        (f"try print_newline (); (try {SINGLE} with _ -> exit 2) with _ -> exit 1", True),
        (f"try (try {LOOP} with Exit -> exit 1) with _ -> ()", True),
        (f"try (try {LOOP} with e -> maybe c; raise e) with _ -> ()", True),
        (f"try (try {LOOP} with _ -> exit 1) with _ -> ()", False),
        (f"try (try {SINGLE} with e -> die (Printexc.to_string e)) with _ -> ()", False),
        (f"try (try () with _ -> {SINGLE}) with _ -> ()", True),
    ],
)
def test_bodies_and_nesting(code, expected):
    assert is_excused(code) == expected


@pytest.mark.parametrize(
    "text",
    [
        'let f later = try Format.kdprintf (fun print -> later := print) "%_d" with _ -> ()',
        """module F (X : sig type t val format : (t, unit, string) format end) = struct
          let f () = try Some (Printf.sprintf X.format) with _ -> None
        end""",
    ],
)
def test_a_format_that_may_fail_after_the_try_is_not_excused(text):
    (check,) = liquid.check(text=text, cache=False).files[0].checks
    assert check.status == "unproved"


@pytest.mark.parametrize("arm", ["exit 1", 'die "no"', "raise Exit"])
def test_a_failure_that_is_caught_but_not_excused_shows_its_run(arm):
    text = program(f"try {LOOP} with Invalid_argument _ -> {arm}")
    (finding,) = liquid.check(text=text, entries=["f"], cache=False).files[0].findings
    assert finding.status == "unproved" and finding.caught.run.call.startswith("f [||]")


@pytest.mark.parametrize(
    "arms", ["Invalid_argument _ -> b.(j) <- 1; exit 1", "e -> b.(j) <- 1; raise e | _ -> ()"]
)
def test_optimize_keeps_what_a_handler_may_rely_on(arms, tmp_path):
    """Excused or not, a check that may fail stays, and its handler may run."""
    source, result = tmp_path / "a.ml", tmp_path / "b.ml"
    source.write_text(f"let f a b i j = try {LOOP}; b.(j) <- 0 with {arms}")
    assert cli.run(["optimize", str(source), "-o", str(result)]) == 0
    assert "unsafe_" not in result.read_text()
