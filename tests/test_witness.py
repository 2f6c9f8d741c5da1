"""Each kind of witness is found, reads well, and fails under `ocaml`."""

import re

import pytest
from library_ocaml import needs_ocaml, run_on

from liquid.base.source import Source
from liquid.core.normalize import normalize
from liquid.logic.horn import Check
from liquid.ml.program import infer_program
from liquid.report import Kind
from liquid.syntax.parser import parse_program
from liquid.witness.search import find_witnesses

FAILURE = re.compile(r'Assert_failure|Division_by_zero|Match_failure|Invalid_argument|Failure "')


def search(text, *, trusted=False, ideal=False, hidden=(), thorough=True):
    """Every exported value is an entry, and every check is unproved, or else `trusted`."""
    typed = infer_program(parse_program(Source("program.ml", text.encode())))
    program = normalize(typed)
    exported = [(name, b) for name, b in typed.exported.items() if name not in hidden]
    entries = [(name, binder, typed.exported_types[name]) for name, binder in exported]
    checks = [check for check in program.checks if not check.handled]
    checks += [Check(Kind.SPEC, binder.span, name) for name, binder in exported if binder.declared]
    unproved, assumed = ([], checks) if trusted else (checks, [])
    return find_witnesses(program, entries, unproved, assumed, ideal, thorough).witnesses


def only(text, **options):
    (witness,) = search(text, **options).values()
    return witness


# A program, and the call that is expected of it, if only one is simplest.
UNPROVED = {
    "top level": ("let x = 1 / (2 - 2)", "()"),
    "array": ("let last a = a.(Array.length a - 1)", "last [||]"),
    "labels": (
        "let f ?(step = 1) ?other ~from () = ignore other; from / step",
        "f ~step:0 ~from:0 ()",
    ),
    "operator": ("module M = struct let ( */ ) x y = x / y end", "M.( */ ) 0 0"),
    "rare integers": (
        "let f x y = if x > 5000 && 7 * x - y = 31337 && y mod 1000 = 123 then assert false",
        None,
    ),
    "rare string": ('let f s = assert (s <> "open" ^ "sesame")', 'f "opensesame"'),
    "long array": ("let f a = assert (Array.length a <> 30 * 11)", "f (Array.make 330 0)"),
    "variants": (
        "module M = struct type t = Leaf | Node of { left : t; size : int } end\n"
        "let f = function M.Node { left = M.Node { size } } -> 1 / size | _ -> 0",
        "f (M.Node { left = M.Node { left = M.Leaf; size = 0 }; size = 0 })",
    ),
    "tags": ("let f = function `A -> 0 | `B (n, true) -> 1 / n | `B _ -> 0", "f (`B (0, true))"),
    "alias": ("let f x y = x := 1; y := 0; 1 / !x", "let x1 = ref 0 in f x1 x1"),
    "equal but not the same": ("let f (x : string list) y = assert (x == y || x <> y)", None),
    "stateful callback": ("let f g = if g () > 0 then 1 / g () else 0", None),
    "raising callback": (
        "let f g = try g (); 0 with Exit -> assert false",
        "f (fun _ -> raise Exit)",
    ),
    "reentrant callback": (
        "open struct let busy = ref false end\n"
        "let f (g : unit -> unit) = assert (not !busy); busy := true;"
        " Fun.protect g ~finally:(fun () -> busy := false)",
        None,
    ),
    "closure given to a callback": ("let f k : unit = k (fun n -> 1 / n)", None),
    "returned closure": (
        "let counter () = let n = ref 2 in fun () -> decr n; 1 / !n",
        "let r1 = counter () in ignore (r1 ()); r1 ()",
    ),
    "functor": (
        "module F (X : sig end) = struct let f n = 1 / n end",
        "let module M1 = F (struct end) in ignore (M1.f 0)",
    ),
    "returned lazy value": ("let f n = lazy (1 / n)", "let r1 = f 0 in Lazy.force r1"),
    "abstract type": (
        "module M : sig type t val make : unit -> t option val pop : t -> unit end = struct\n"
        "type t = int ref let make () = Some (ref 2) let pop t = decr t; assert (!t > 0) end",
        None,
    ),
    "data handed out": (
        "type t = { mutable n : int }\n"
        "let get, use = let r = { n = 1 } in (fun () -> (0, r)), (fun () -> 1 / r.n)",
        None,
    ),
    "many calls": (
        "let push = let a = Array.make 100 0 and n = ref 0 in fun () -> a.(!n) <- 1; incr n",
        "for _ = 1 to 100 do push () done; push ()",
    ),
    "after an exception": (
        "let set, use = let d = ref 1 in"
        " (fun n -> d := n; if n = 0 then raise Exit), (fun () -> 1 / !d)",
        "(try set 0 with _ -> ()); use ()",
    ),
    "containers": (
        "let f t q = Hashtbl.find t (Queue.pop q : int) / (Queue.length q - 1)",
        None,
    ),
    "bigarray": (
        "let f (m : (float, Bigarray.float64_elt, Bigarray.c_layout) Bigarray.Array2.t) ="
        " for i = 0 to Bigarray.Array2.dim1 m - 1 do m.{i, i} <- 1. done",
        None,
    ),
    "random": ("let () = assert (Random.int 100000 <> 7777 || Stdlib.Random.bool ())", "()"),
    "random state": ("let f () = 1 / (Random.State.int (Random.get_state ()) 9 - 3)", "f ()"),
    "input": ("let () = let s = read_line () in assert (String.length s <> read_int () + 2)", "()"),
    "scanned input": (
        'let () = for _ = 1 to Scanf.scanf "%d\\n" Fun.id do'
        ' Scanf.bscanf Scanf.Scanning.stdin " %s %c:%f"'
        " (fun s c x -> assert (c <> 'x' || x <= 0. || String.length s <> 2)) done",
        "()",
    ),
    "the end of scanned input": (
        'let () = let n = ref 0 in try while true do Scanf.scanf " %_d.%d" (fun x -> n := !n + x)'
        " done with End_of_file -> assert (!n <> 77)",
        "()",
    ),
    "hooks and settings at the top level": (
        "let () = Printexc.register_printer (fun _ -> None); Printexc.record_backtrace true;"
        " at_exit ignore let version = Sys.ocaml_version let count = Atomic.make 0\n"
        'let debug = try Sys.getenv "HOME" <> "" with Not_found -> false\n'
        "open struct let print = Format.pp_print_list Format.pp_print_int end\n"
        "let f n = if debug then 0 else (Atomic.incr count; 1 / (n - Atomic.get count))",
        "f 1",
    ),
    "unsupported definitions that do nothing": (
        "type _ term = Int : int -> int term\n"
        "let rec eval : type a. a term -> a = function Int n -> n\n"
        'let make () = object method m = 1 end let table = [ ("make", make) ]\n'
        "let f n = if n > 5 then eval (Int n) else 1 / n",
        "f 0",
    ),
    "arguments": ("let () = if Array.length Sys.argv > 1 then print_char Sys.argv.(1).[0]", "()"),
    "fresh memory": (
        "let f () = let a = Bigarray.(Array1.create int c_layout 1) in"
        " 1 / (a.{0} + Char.code (Bytes.get (Bytes.create 1) 0))",
        "f ()",
    ),
    "redefined names": (
        "let ref = 0 and raise = 0 and ignore = 0 exception Exit\n"
        "let f r g = try g (); 0 with Stdlib.Exit -> 1 / !r",
        "f (Stdlib.ref 0) (fun _ -> Stdlib.raise Stdlib.Exit)",
    ),
    "map": (
        "module M = Map.Make (struct type t = int let compare x y = compare y x end)\n"
        "let f x y = assert (fst (M.min_binding (M.add x () (M.singleton y ()))) <= x)",
        None,
    ),
}
ASSUMED = {
    "sum": ("let f a i = if 0 <= i && i + 1 <= Array.length a then a.(i) else 0", "f [||] max_int"),
    "behind a rare guard": (
        "let f x y = if x = 3 * 4115 + y && y > 99 && y < 200 then fun z ->"
        " if z > 0 && z < max_int - x + 2 then assert (x + z > 0) else () else ignore",
        None,
    ),
    "in a loop": (
        "let f s = assert (String.fold_left (fun h c -> 31 * h + Char.code c) 7 s >= 0)",
        None,
    ),
    "a long string and a wide table": (
        "let f s n = if n > 2 && n < 50 then (Array.make n 0).("
        "String.fold_left (fun h c -> 131 * h + Char.code c) 0 s mod n) else 0",
        None,
    ),
    "many turns": (
        "let f n = if n < 150 then let rec go k a b = if k > 0 then go (k - 1) b (a + b) else a in"
        " assert (go n 0 1 >= 0)",
        None,
    ),
    "scanned integers": (
        'let () = Scanf.scanf " %d %d" (fun x y -> if x > 0 && y > 0 then assert (x + y > 0))',
        "()",
    ),
    "nan": ("let f x y = assert (x <= y || y <= x)", None),
    "mutable value": ("let f x y g = if x < y then (g (); assert (x < y))", None),
    "bound": ("let f n = if n > 0 then Random.int n else 0", None),
}


@needs_ocaml
@pytest.mark.parametrize("name", [*UNPROVED, *ASSUMED])
def test_a_witness_fails_under_ocaml(tmp_path, name):
    text, call = (UNPROVED | ASSUMED)[name]
    witness = only(text, trusted=name in ASSUMED, hidden=("busy",))
    replay = f"{witness.setup}\n;;\n{text}\n;;\nlet _ = ({witness.call})\n"
    assert FAILURE.search(run_on(tmp_path / "replay.ml", replay, "ocaml").stderr), replay
    assert witness.call == (call or witness.call)


@pytest.mark.parametrize("name", ASSUMED)
def test_the_ideal_model_has_no_such_run(name):
    assert not search(ASSUMED[name][0], ideal=True, thorough=False)


@pytest.mark.parametrize(
    "text",
    [
        "open struct let d = ref 0 end module F (X : sig end) = struct let () = d := 1 end"
        " module G (X : sig end) = struct end let f () = 1 / !d module M = F (struct end)",
        "module Stack : sig type 'a t val make : 'a -> 'a t val f : 'a t -> int end ="
        " struct type 'a t = int let make _ = 1 let f t = 1 / t end",
        "let f n = if n >= 0 then Array.make n 0 else [||]",
        # Unsupported code that may have effects, or that narrows a type.
        "open struct let d = ref 0 end let o = object initializer d := 1 end let f () = 1 / !d",
        "open struct let d = ref 0 end class c = let () = d := 1 in object end let f () = 1 / !d",
        "let x = Other.start () let f n = 1 / n",
        "module M = Other.Make (Int) let f n = 1 / n",
        "let f o n = if n > 0 then o#m else 1 / n",
        "open struct let r = ref [] end let g () = r := [ object end ] let f x = r := [ x ]; 1 / 0",
        "module M : sig type t = private int val make : int -> t val f : t -> int end ="
        " struct type t = int let make n = max n 1 let f t = 1 / t end",
        "(*@ val f : a:int array -> {i:int | 0 <= i && i < len a} -> int *) let f a i = a.(i)",
        "(*@ val f : (unit -> {v:int | v > 0}) -> int *) let f g = 1 / g ()",
        "(*@ val f : {v:int | v > 0} array -> (unit -> unit) -> int *)"
        " let f a g = g (); Array.fold_left ( / ) 1 a",
        "(*@ val f : int -> unit *) let f x = assert (x = x)",
    ],
)
def test_no_run_fails(text):
    assert not search(text, thorough=False)


def test_a_witness_gives_the_values_and_the_calls():
    witness = only(
        "let rec down a i = if i = -1 then a.(i) else 1 + down a (i - 1)\n"
        "let main a = if Array.length a > 2 then down a 2 else 0",
        hidden=("down",),
    )
    assert witness.message == "the index is -1 and the length is 3"
    assert witness.values == (("a", "[|0; 0; 0|]"), ("i", "-1"))
    assert [(name, span.text) for name, span in witness.calls] == [
        ("main", "main"),
        ("down", "down a 2"),
    ]
    assert not witness.wrapped


def test_a_wrap_around_is_named_once():
    witness = only(
        "let f a i first =\n  if i < 0 || i + 1 > Array.length a then 0\n"
        "  else if first then a.(i) else - a.(i)",
        trusted=True,
    )
    assert witness.wrapped
    assert "`i + 1` on line 2 wraps around: max_int + 1 is min_int" in witness.message


def test_only_a_wrap_that_the_failure_needs_is_blamed():
    text = (
        "let f a i =\n  let stamp = max_int + 1 in\n"
        "  if i < 0 || i + 1 > Array.length a then stamp else a.(i)"
    )
    assert "`i + 1` on line 3 wraps around" in only(text, trusted=True).message
    witness = only("let f a = let stamp = max_int + 1 in stamp + a.(0)")
    assert (witness.message, witness.wrapped) == ("the index is 0 and the length is 0", False)


def test_a_setup_that_the_failure_does_not_need_is_dropped():
    text = "let f n = let a = Array.init 3 (fun _ -> Random.full_int 6) in %s"
    for body, is_needed in ("a.(n)", False), ("1 / a.(0)", True):
        (witness,) = search(text % body, thorough=False).values()
        assert bool(witness.setup) == is_needed


def test_a_broken_val_has_a_counterexample():
    text = "(*@ val half : {n:int | n > 1000} -> {v:int | 2 * v = n} *) let half n = n / 2"
    ((check, witness),) = search(text).items()
    assert (check.kind, check.span.text, witness.call) == ("spec", "half", "half 1001")
    assert witness.message == "`2 * v = n` is false when v is 500 and n is 1001"


def test_a_broken_precondition_blames_the_call():
    text = "(*@ val f : {n:int | n > 0} -> int *) let f n = 1 / n let g n = f (n + 1)"
    ((check, witness),) = search(text, ideal=True).items()
    assert (check.kind, check.span.text, witness.call) == ("spec", "f (n + 1)", "g (-1)")


def test_a_failure_at_a_proved_check_is_returned():
    typed = infer_program(parse_program(Source("p.ml", b"let f n = assert (n = n); 1 / n")))
    program = normalize(typed)
    entries = [("f", typed.exported["f"], typed.exported_types["f"])]
    assertion, division = program.checks
    assert list(find_witnesses(program, entries, [assertion], [], False, False).witnesses) == [
        division
    ]


def test_the_search_is_deterministic():
    text = UNPROVED["rare integers"][0]
    assert only(text).call == only(text).call
