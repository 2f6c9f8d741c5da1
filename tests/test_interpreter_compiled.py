"""The interpreter runs objects, packed modules, GADTs, cyclic values and effects as `ocaml` does."""

# ruff: noqa: E501 (each line of the tables is one case)

import threading

import pytest
from library_ocaml import is_ocaml_5, needs_ocaml, ocaml_version
from test_interpreter import assert_agrees

from liquid.core.normalize import normalize
from liquid.driver.front_ends import load
from liquid.options import FrontEnd, Options
from tests.fuzzing.interpreting import run_program

pytestmark = needs_ocaml


def compiled(text):
    (unit,) = load(["program.ml"], Options(front_end=FrontEnd.OCAML), {"program.ml": text}).units
    assert unit.compiler and not unit.error and not unit.typed.unsupported
    return normalize(unit.typed)


PRELUDE = r"""
let guard f = (try f () with e -> print_string (match e with Exit -> "Exit" | Not_found -> "Not_found" | _ -> "other")); print_string "$\n"
let i n = Printf.printf "%d " n
let b x = Printf.printf "%b " x
let p n = i n; n
"""

DEFINITIONS = r"""
class counter start = let base = p start in object (self)
  val mutable n = p (base + 1)
  val fixed = p 7
  method get = n + fixed
  method private twice k = 2 * k
  method add k = n <- n + self#twice k
  method next = {< n = n + 1 >}
  method me = self
  initializer i self#get
end
class loud start = object
  inherit counter (p (start * 10)) as super
  val mutable calls = p 0
  method! add k = calls <- calls + 1; super#add (k + calls)
  method! get = super#get + 1000
  initializer i calls
end
class louder = object inherit loud 2 as up method! add k = up#add k; up#add k end
class virtual shape = object (self) method virtual area : int method double = 2 * self#area end
class named = object method name = 1 method area = 3 end
class square = object inherit named inherit shape method! name = 2 end
class once = let k = p 5 in fun ?(by = 1) ~x () -> object method v = k + by * x end
class ['a] cell (x : 'a) = object val mutable v = x method v = v method set y = v <- y end
class even = object method test n = n = 0 || (new odd)#test (n - 1) end
and odd = object method test n = n <> 0 && (new even)#test (n - 1) end
module type S = sig type t val zero : t val step : t -> t val show : t -> int module In : sig val k : int end end
let by k = (module struct type t = int let zero = p 0 let step x = x + k let show x = x module In = struct let k = k end end : S)
let run (module M : S) = M.show (M.step (M.step M.zero)) + M.In.k
module rec Even : sig val test : int -> bool end = struct let test n = n = 0 || Odd.test (n - 1) end
and Odd : sig val test : int -> bool end = struct let test n = n <> 0 && Even.test (n - 1) end
type _ e = I : int -> int e | B : bool -> bool e | If : bool e * 'a e * 'a e -> 'a e | Pair : 'a e * 'b e -> ('a * 'b) e | Fst : ('a * 'b) e -> 'a e
let rec eval : type a. a e -> a = function I n -> n | B x -> x | If (c, x, y) -> if eval c then eval x else eval y | Pair (x, y) -> let x = eval x in x, eval y | Fst x -> fst (eval x)
type shown = Shown : 'a * ('a -> int) -> shown
type poly = { id : 'a. 'a -> 'a }
type ext = ..
type ext += A of int | C
module Other = struct type ext += A of int | Same = C end
type ring = { mutable v : int; next : ring }
type stream = Cons of int * stream Lazy.t
"""

LINES = r"""
let c = new counter 1 in c#add 2; i c#get; let d = c#next in d#add 1; i c#get; i d#get
let c = new loud 1 in c#add 1; c#add 1; i c#get; i (c#next :> counter)#get
let c = new louder in c#add 1; i c#get
let c = new counter 0 in b (c = c#me); b (c == c#me); b (c = c#next); b (c != c#next); i (compare c c)
let c = new counter 0 in let d = Oo.copy c in d#add 1; i c#get; i d#get
i (new square)#double; i (new square)#name
i (new once ~x:2 ())#v; i (new once ~by:3 ~x:2 ())#v
let c = new cell "a" in c#set "bc"; i (String.length c#v); b ((new even)#test 7)
let o = object (s) val mutable n = p 1 method up = n <- n + 1; s method n = n initializer i n end in i o#up#up#n
let o = object method m = p 1 method f x y = x - y end in i (o#f o#m (p 2)); i (List.length [o#f (p 3)])
let f k = i k; object method m x = x end in i ((f 1)#m (p 2))
i (run (by 2)); i (List.fold_left (fun n m -> n + run m) 0 [by 1; by 3])
b (Even.test 10); b (Odd.test 10)
i (eval (If (B false, I 1, Fst (Pair (I 2, B true)))))
List.iter (fun (Shown (x, f)) -> i (f x)) [Shown ("ab", String.length); Shown (3, succ)]
let r = { id = fun x -> x } in i (r.id 1); b (r.id true)
List.iter (fun x -> i (match x with A n -> n | Other.A n -> -n | C -> 0 | _ -> 9)) [A 1; Other.A 2; Other.Same]
let rec l = 1 :: 2 :: l in i (List.hd (List.tl (List.tl l))); b (List.tl (List.tl l) == l); b (List.exists (fun x -> x = 2) l)
let rec x = { v = 1; next = y } and y = { v = 2; next = x } in x.next.next.v <- 5; i x.v; b (y.next == x)
let rec s = Cons (1, lazy s) in let (Cons (_, t)) = s in let (Cons (n, _)) = Lazy.force t in i n
let rec f n = if n = 0 then 0 else List.hd fs (n - 1) + 1 and fs = [f] in i (f 3)
"""

EFFECTS = r"""
open Effect
open Effect.Deep
type _ Effect.t += Ask : int -> int Effect.t | Yield : unit Effect.t | Fork : (unit -> unit) -> unit Effect.t
let ask n = perform (Ask n)
let answering (f : int -> (int, int) continuation -> int) body =
  try_with body () { effc = fun (type a) (e : a Effect.t) -> match e with Ask n -> Some (fun (k : (a, _) continuation) -> f n k) | _ -> None }
let schedule main =
  let q = Queue.create () in
  let next () = if not (Queue.is_empty q) then Queue.pop q () in
  let rec spawn f = match_with f () { retc = next; exnc = (fun _ -> i (-1); next ());
    effc = fun (type a) (e : a Effect.t) -> match e with
      | Yield -> Some (fun (k : (a, unit) continuation) -> Queue.push (continue k) q; next ())
      | Fork g -> Some (fun k -> Queue.push (continue k) q; spawn g)
      | _ -> None } in
  spawn main
let rec counting : type c. int -> (c, int) Shallow.continuation -> c -> int = fun n k v ->
  Shallow.continue_with k v { retc = (fun x -> x + n); exnc = raise;
    effc = fun (type a) (e : a Effect.t) -> match e with Ask m -> Some (fun (k : (a, _) Shallow.continuation) -> counting (n + 1) k (m * n)) | _ -> None }
"""

EFFECT_LINES = r"""
i (answering (fun n k -> p (continue k (n + 1)) * 2) (fun () -> ask 1 + ask 10))
i (answering (fun n _ -> n) (fun () -> Fun.protect ~finally:(fun () -> i 0) (fun () -> try ask 4 with _ -> 5)))
i (answering (fun _ k -> discontinue k Exit) (fun () -> try ask 1 with Exit -> ask 2))
i (answering (fun n k -> ignore (continue k n); try continue k n with Continuation_already_resumed -> 7) (fun () -> ask 1))
i (try ask 1 with Unhandled (Ask n) -> n + 1); i (answering (fun _ _ -> 0) (fun () -> try perform Yield; 1 with Unhandled _ -> 2))
i (answering (fun n k -> continue k (n * 2)) (fun () -> answering (fun n k -> continue k (ask (n + 1))) (fun () -> ask 1)))
schedule (fun () -> perform (Fork (fun () -> i 1; perform Yield; i 2; raise Exit)); List.iter (fun n -> i n; perform Yield) [3; 4; 5])
i (answering (fun n k -> continue k n + 1) (fun () -> schedule (fun () -> perform (Fork (fun () -> perform Yield; i (ask 1))); i (ask 2)); 0))
i (answering (fun n k -> continue k n) (fun () -> let rec down n = if n = 0 then ask 1 else 1 + List.fold_left (fun _ -> down) 0 [n - 1] in down 1500))
i (counting 1 (Shallow.fiber (fun x -> let y = ask x in y + ask 5)) 3)
"""

EFFECT_PATTERNS = r"""
i (match ask 1 + ask 2 with n -> n * 2 | exception Exit -> 0 | effect Ask n, k -> continue k (p n + 1))
i (try ask 1 + ask 2 with Exit -> 9 | effect Ask n, k when n > 1 -> discontinue k Exit | effect Ask _, k -> continue k 0)
i (match (try ask 1 with effect Yield, _ -> 0) with _ -> raise Exit | exception Exit -> 1 | effect Ask n, k -> continue k n)
"""


def test_objects_modules_and_cycles(tmp_path):
    lines = LINES.strip().splitlines()
    assert_agrees(tmp_path, PRELUDE + DEFINITIONS, lines, compiled)


def test_effects(tmp_path):
    if not is_ocaml_5():
        pytest.skip("effects need OCaml 5")
    table = EFFECT_LINES + EFFECT_PATTERNS * (ocaml_version() >= (5, 3))
    threads = threading.active_count()
    lines = [*filter(None, table.splitlines())]
    assert_agrees(tmp_path, PRELUDE + EFFECTS, lines, compiled)
    assert threading.active_count() == threads


# What a run cannot follow: why it stops, and the code.
BEYOND = r"""
cyclic list: let rec l = 1 :: l let n = List.length l
cyclic value: type t = A of (int * t) let rec x = A p and p = (1, x)
hidden: class c : object method m : int end = object val x = 1 method m = x end let n = (object inherit c val x = 2 end)#m
hidden: class c : object method m : int end = object (s) method private x = 1 method m = s#x end let n = (object inherit c method x = 2 end)#m
by a signature: module type S = sig exception E end let f (module M : S) = try raise Exit with M.E -> () let () = f (module struct exception E = Exit end)
declared twice: let f () = let module M = struct type exn += E end in M.E let b = f () = f ()
Oo.copy: let o = Oo.copy (object val mutable x = 0 method m = x <- 1 end)
compared: let b = object end < object end
unsupported: module rec A : sig val f : unit -> int end = struct let f () = 1 end and B : sig val x : int end = struct let x = A.f () end
"""


@pytest.mark.parametrize("line", BEYOND.strip().splitlines())
def test_a_run_stops_where_ocaml_may_differ(line):
    reason, code = line.split(": ", 1)
    outcome = run_program(compiled(code))
    assert (outcome.ending, reason in outcome.detail) == ("abandoned", True), outcome.detail
