"""OCaml's integers and order: what is proved, what is trusted, and what is refuted."""

import json
import shutil
import subprocess

import pytest

import liquid
from liquid import cli

NOT_HUGE = "no run is huge (2^30 steps or elements)"
TOTAL_ORDER = "compared values of an entry's type variables are totally ordered and immutable"

# Each of these fails, if at all, only in a run that is too large to be made.
SCALED = "let f a = assert (1024 * Array.length a >= 0)"
COUNTER = "let count = ref 0\nlet f () = count := !count + 1; assert (!count > 0)"
PICK = "let f a = if Array.length a > 0 then Random.int (Array.length a) else 0"
ORDERED = "let f a x = if Array.length a > 1 lsl 40 then assert (x = x)"

TREE = "type t = Leaf | Node of t * t\n"
ROSE = "type t = Rose of string * t list\n"
LINES = "let each ic f = try while true do f (input_line ic) done with End_of_file -> ()\n"
# These can fail only after 2^30 steps, or with so many elements.
HUGE = [
    COUNTER,
    "let count = ref 0\nlet f () = decr count; assert (!count < 0)",
    "let at = ref 0\nlet f () = at := !at + 4096; assert (8 * !at > 0)",
    "let rec sum k = if k < 0 then 0 else sum (k - 1) + k\nlet f n = assert (n <= sum n)",
    "let f n = let t = ref 0 in for i = 0 to n do t := !t + i done; assert (!t >= 0)",
    "let f l = Bytes.create (List.fold_left (fun n s -> n + String.length s + 1) 0 l)",
    "let f l = assert (List.fold_left ( + ) 0 (List.map String.length l) >= 0)",
    "let all l = List.fold_left (fun n s -> n + String.length s) 0 l\n"
    "let f l m = Bytes.create (all l + all m)",
    "let f a = assert (Array.length a * Array.length a >= 0)",
    "let f a = assert (Array.length a lsl 10 >= 0)",
    "let f q b = Bytes.create (Queue.length q + Buffer.length b + 1)",
    "type t = Leaf of string | Cat of t * t\n"
    "let rec size = function Leaf s -> String.length s | Cat (l, r) -> size l + size r\n"
    "let f t = Bytes.create (size t)",
    "let f a = assert (Array.length a * 32 * 32 >= 0)",
    f"{LINES}let f ic = let n = ref 0 in each ic (fun _ -> incr n); Array.make ((2 * !n) + 1) 0",
    f"{TREE}let rec size = function Leaf -> 0 | Node (l, r) -> size l + 1 + size r\n"
    "let f t = Array.make (size t) 0",
    f"{TREE}let rec height = function Leaf -> 0 | Node (l, r) -> 1 + max (height l) (height r)\n"
    "let f t = Array.make (height t) 0",
    "type t = Leaf | Node of t * int * t\n"
    "let rec size = function Leaf -> 0 | Node (l, _, r) -> size l + 1 + size r\n"
    "let cached = function Leaf -> 0 | Node (_, n, _) -> n\n"
    "(*@ invariant t(v) : cached v = size v *)\n"
    "let f l r = ignore (size l); Node (l, cached l + 1 + cached r, r)",
    f"{ROSE}let rec size (Rose (_, l)) = List.fold_left (fun n t -> n + size t) 1 l\n"
    "let f t = assert (size t > 0)",
]
# These fail in a short run. Their numbers come from `pos_in`, so that the search cannot find it.
SHORT = [
    ("let f ic = let a = pos_in ic in if a >= 0 then assert (a + 1 > 0)", "a + 1"),
    ("let f ic = let a = pos_in ic in if a > 0 then assert (a + pos_in ic land 1 > 0)", "a + pos"),
    (
        "let f ic = let n = ref 1 in for _ = 1 to pos_in ic do n := !n + !n done; assert (!n > 0)",
        "+",
    ),
    (
        "let f ic = let n = ref 1 in for _ = 1 to pos_in ic do n := 3 * !n done; assert (!n > 0)",
        "*",
    ),
    (
        "let f ic = let n = ref 1 in for _ = 1 to pos_in ic do n := !n lsl 1 done; assert (!n > 0)",
        "lsl",
    ),
    (
        "let f ic = let n = ref 0 in\n"
        "for _ = 1 to pos_in ic do n := !n + 0x100_0000_0000_0000 done; assert (!n >= 0)",
        "!n + 0x",
    ),
    (
        "let rec fib a b n = if n <= 0 then a else fib b (a + b) (n - 1)\n"
        "let f ic = assert (fib 1 1 (pos_in ic) > 0)",
        "a + b",
    ),
    (
        "let rec twice n = if n <= 0 then 1 else let half = twice (n - 1) in half + half\n"
        "let f ic = assert (twice (pos_in ic) > 0)",
        "half + half",
    ),
    (
        "let rec twice n = if n <= 0 then 1 else\n"
        "let half = twice (n - 1) in List.fold_left (fun s _ -> s + half) 0 [ 1; 2 ]\n"
        "let f ic = assert (twice (pos_in ic) >= 0)",
        "s + half",
    ),
    (
        "let n = ref 0\nlet seek ic = n := max 0 (pos_in ic)\nlet f () = incr n; assert (!n > 0)",
        "incr n",
    ),
    (
        "let f ic = let n = pos_in ic and t = ref 0 in\n"
        "if n > 9 then (for i = n - 1 to n do t := !t + i done; assert (!t >= 0))",
        "!t + i",
    ),
    ("let f ic = let n = pos_in ic in if n > 0 then Random.int n else 0", "2^30"),
]

WRAPPING = [
    "let f x = assert (x + 1 > x)",
    "let f x = assert (pred x < x)",
    "let f x y = if x > y then assert (x - y > 0)",
    "let f x = assert (abs x >= 0)",
    "let f x = assert (Int.abs x >= 0)",
    "let f x = if x < 0 then assert (-x > 0)",
    "let f x = if x < 0 then assert (x / -1 > 0)",
    "let f x y = if x < 0 && y < 0 then assert (x / y >= 0)",
    "let f x = if x > 0 then assert (4 * x <> 0)",
    "let f x = assert (x * 3 mod 3 = 0)",
    "let f x = if x > 0 then assert (x * x > 0)",
    "let f x = if x > 0 then assert (x lsl 1 > 0)",
    "let f () = assert (max_int + 1 > 0)",
    "let f x = let next = ( + ) 1 in assert (next x > x)",
    "let f x = List.iter (fun y -> assert (y > x)) (List.map succ [ x ])",
    'external plus : int -> int -> int = "%addint"\nlet f x = assert (plus x 1 > x)',
    "type t = { mutable n : int }\nlet f t = let n = t.n in t.n <- n + 1; assert (t.n > n)",
    "let f x = match x + 1 with y when y > x -> ()",
    "let f n = if n > 0 then Array.make (2 * n) 0 else [||]",
    'let f s i n = if i >= 0 && n >= 0 && i + n <= String.length s then String.sub s i n else ""',
]
COUNTING = [
    "let f x = let r = ref x in incr r; assert (!r > x)",
    "let f x = let r = ref x in decr r; assert (!r < x)",
    "let f r = let x = !r and bump = incr in bump r; assert (!r > x)",
]
UNORDERED = [
    "let f x = assert (x = x)",
    "let f x y = assert (max x y >= x)",
    "let same x = assert (x = x)\nlet f y = same y",
    "let f make = let x = make () in assert (x = x)",
    "let f x y between = if x < y then (between (); assert (x < y))",
]
LARGE_BOUNDS = [
    "let f n = if n > 0 then Random.int n else 0",
    "let f () = Random.int 0x4000_0000",
    "let f n = if n > 0 then List.map Random.int [ n ] else []",
]


def report(program, **options):
    (file,) = liquid.check(text=program, **options).files
    assert file.checks and not file.unsupported, file
    return file


def outcome(program, **options):
    """The verdict, and the statuses of the checks that are not proved."""
    file = report(program, **options)
    return file.verdict, *[check.status for check in file.checks if check.status != "proved"]


@pytest.fixture
def shown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(program, *flags):
        (tmp_path / "f.ml").write_text(program)
        cli.run(["check", *flags, "f.ml"])
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "program",
    [
        "let f a = for i = 0 to Array.length a - 2 do a.(i) <- a.(i + 1) done",
        "let f a i = if 0 <= i && i < Array.length a / 2 then a.((2 * i) + 1) else 0",
        "let f a i j = if 0 <= i && i < j && j <= Array.length a then a.((i + j) / 2) else 0",
        "let f a b = Array.make (Array.length a + Array.length b + 1) 0",
        "let f s = Bytes.create (4 * String.length s)",
        "let f l = assert (List.length l + 1 > 0)",
        "let f a h = if Array.length a > 0 then a.((h land max_int) mod Array.length a) else 0",
        "let f x = assert (x + 1 - 1 = x)",
        "let f x = if x < max_int then assert (x + 1 > x)",
        "let f () = assert (-7 / 2 = -3 && -7 mod 2 = -1)",
        "let f () = Random.int 0x3fff_ffff",
        "let same x = assert (x = x)\nlet f n = same (n : int)",
    ],
)
def test_what_holds_in_ocaml_is_proved_in_every_mode(program):
    for options in {}, {"ideal": True}, {"strict": True}:
        assert outcome(program, **options) == ("safe",), options
    assert report(program).assumptions == ()


@pytest.mark.parametrize("program", [SCALED, PICK, ORDERED])
def test_what_is_assumed_is_proved_ideally_and_refused_by_strict(program):
    assert outcome(program) == ("safe", "assumed")
    assert outcome(program, ideal=True) == ("safe",)
    assert outcome(program, strict=True) == ("unknown", "unproved")


@pytest.mark.parametrize("program", HUGE)
def test_what_can_fail_only_in_a_huge_run_is_assumed(program):
    file = report(program)
    assert (file.verdict, file.assumptions) == ("safe", (NOT_HUGE,))


@pytest.mark.parametrize(("program", "cause"), SHORT)
def test_what_can_fail_in_a_short_run_is_never_assumed(program, cause):
    assert outcome(program, ideal=True) == ("safe",)
    (check,) = [each for each in report(program).checks if each.status != "proved"]
    assert (check.status, check.assumptions) == ("unproved", ())
    assert cause in check.message and "--ideal proves it" in check.message


@pytest.mark.parametrize(
    "program",
    [
        """(*@ val twice : {n:int | 0 <= n} -> {v:int | 0 <= v} *)
        let twice n = n + n
        let f n = if n >= 0 then assert (twice n >= 0)""",
        """let f n = if n >= 0 then begin
          let i = n * 3 mod 4 in ignore (String.unsafe_get "abcd" i); assert (i >= 0) end""",
    ],
)
def test_nothing_is_assumed_from_an_untested_claim_that_a_short_run_breaks(program):
    assert outcome(program, ideal=True) == ("safe",)
    (check,) = [each for each in report(program).checks if each.kind == "assert"]
    assert check.status in ("unproved", "refuted")


def test_a_measure_counts_nodes_only_through_its_own_type():
    program = """type weight = Heavy of int | Light
    type chain = End of weight | Link of chain
    (*@ measure size = Heavy n -> n | Light -> 0 *)
    (*@ measure size = End w -> size w | Link rest -> 1 + size rest *)
    (*@ val f : c:chain -> {n:int | 0 < n && n = size c} -> unit *)
    let f (c : chain) n = if Hashtbl.hash n = 77 then assert (n + n > 0)"""
    assert outcome(program) == ("unknown", "unproved")
    assert outcome(program.replace("size w", "1")) == ("safe", "assumed")


@pytest.mark.parametrize("program", [*WRAPPING, *COUNTING, *UNORDERED, *LARGE_BOUNDS])
def test_what_holds_ideally_but_really_fails_is_refuted(program, tmp_path):
    assert outcome(program, ideal=True) == ("safe",)
    assert outcome(program, strict=True) == ("unsafe", "refuted")
    (check,) = [each for each in report(program).checks if each.status != "proved"]
    assert (check.status, check.assumptions) == ("refuted", ())
    if shutil.which("ocaml"):
        script = tmp_path / "replay.ml"
        script.write_text(f"{check.witness.setup}\n;;\n{program}\nlet _ = ({check.witness.call})")
        done = subprocess.run(["ocaml", "-w", "-a", script], capture_output=True, text=True)
        failure = {"assert": "Assert_failure", "match": "Match_failure"}
        assert failure.get(check.kind, "Invalid_argument") in done.stderr


@pytest.mark.parametrize("options", [{}, {"ideal": True}, {"strict": True}], ids=str)
def test_floats_are_unordered_in_every_mode(options):
    assert outcome("let f (x : float) = assert (x = x)", **options) == ("unsafe", "refuted")


@pytest.mark.parametrize(
    ("program", "trusted"), [(SCALED, NOT_HUGE), (PICK, NOT_HUGE), (ORDERED, TOTAL_ORDER)]
)
def test_what_is_trusted_is_named(program, trusted, shown):
    (file,) = json.loads(shown(program, "--format", "json"))["files"]
    (check,) = file["checks"]
    assert file["assumptions"] == check["assumptions"] == [trusted]
    assert trusted in check["message"]
    assert f"f.ml: safe, assuming {trusted} (1 check, 1 assumed)" in shown(program)
    assert "assum" not in shown(program, "--ideal")
    strict = report(program, strict=True)
    assert strict.assumptions == () and trusted in strict.checks[0].message


def test_only_the_checks_that_need_trust_are_assumed(shown):
    program = f"{SCALED}\nlet g a = if Array.length a > 0 then a.(0) else 0\n"
    program += PICK.replace("let f", "let h")
    found = [check.assumptions for check in report(program).checks]
    assert found == [(NOT_HUGE,), (), (NOT_HUGE,)]
    assert f"also assuming {TOTAL_ORDER}" in shown(f"{program}\n{ORDERED}")


def test_a_failure_by_overflow_says_so(shown):
    wraps, plain = "let f x = assert (x + 1 > x)", "let f x = assert (x + 1 > 5)"
    (check,) = report(wraps).checks
    assert (check.witness.call, check.witness.wrapped) == ("f max_int", True)
    assert "x + 1" in check.message and "--ideal ignores" in shown(wraps)
    assert not report(plain).checks[0].witness.wrapped and "--ideal" not in shown(plain)


def test_types_that_hold_only_ideally_are_marked(shown):
    program = "let next n = n + 1\nlet last a = Array.length a - 1\n"
    (file,) = json.loads(shown(program, "--types", "--format", "json"))["files"]
    assert [each["ideal_only"] for each in file["types"]] == [True, False]
    next, last = shown(program, "--types").splitlines()[:2]
    assert next == "val next : n:int -> {v:int | v = n + 1}  (* in the ideal model only *)"
    assert last == "val last : a:'a array -> {v:int | v = len a - 1}"
    assert "ideal model" not in shown(program, "--types", "--ideal")


def test_ideal_and_strict_exclude_each_other(shown):
    with pytest.raises(SystemExit, match="2"):
        shown(SCALED, "--ideal", "--strict")
