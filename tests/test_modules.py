"""The typing of modules: what OCaml accepts is read whole, and a signature equates only types."""

import shutil
import subprocess
from pathlib import Path

import pytest

import liquid
from liquid.driver.workspace import Project
from liquid.options import Options

BOX = "module Box (E : sig type t end) = struct type t = Box of E.t let put x = Box x end "
SEALED = """module Bag (E : sig type t end) : sig type t val none : t val add : E.t -> t -> t end =
struct type t = E.t list let none = [] let add x b = x :: b end """
PAIR = "module P = struct type t = { a : int } type u = L | R of t let z = { a = 0 } end "
HAS_KEY = "module K = struct type t = int let one = 1 let two = 2 end "
HAS_KEY += "module type S = sig module Key : sig type t val one : t end val k : Key.t end "

VALID = {
    "a later val hides one": """module M : sig val x : int val x : bool end = struct
        let x = true end""",
    "a val hides one of the library's": """module S : sig
        include Set.S with type elt = int val choose : t -> elt option end =
        struct include Set.Make (Int) let choose = choose_opt end""",
    "a type hides an included one": """module type A = sig type t = A val n : int end
        module M : sig include A type t = B end = struct type t = B let n = 0 end let b = M.B""",
    "a module hides an included one": """module type A = sig module N : sig val a : int end end
        module M : sig include A module N : sig val b : int end end =
        struct module N = struct let b = 1 end end let b = M.N.b""",
    "an exception hides one": """module type A = sig exception E of int end
        module M : sig include A exception E end = struct exception E end let e = M.E""",
    "a constraint passes an include": """module type A = sig type t val x : t end
        module type B = sig include A with type t := bool type t val y : t end
        module M : B with type t = int = struct let x = true type t = int let y = 1 end
        let n = if M.x then M.y + 1 else 0""",
    "a type is constrained, then erased": """module type A = sig type t val x : t end
        module M : A with type t = int with type t := int = struct let x = 1 end""",
    "a type is erased further in": HAS_KEY
    + """module M : S with type Key.t := int = struct module Key = struct let one = 1 end
        let k = 2 end let n = M.k + M.Key.one""",
    "with module gives all its values": HAS_KEY
    + "module F (X : S with module Key = K) = struct let n = X.Key.two + X.k end",
    "with module on a sealed module": HAS_KEY
    + "module M : S with module Key = K = struct module Key = K let k = 3 end let n = M.Key.two",
    "with module erases": HAS_KEY
    + "module M : S with module Key := K = struct let k = 3 end let n = M.k + 1",
    "with module further in": HAS_KEY
    + """module type T = sig module In : S end
        module F (X : T with module In.Key = K) = struct let n = X.In.k + X.In.Key.two end""",
    "with a module of the library": """module type S = sig module O : Set.OrderedType end
        module F (X : S with module O = String) = struct let n = X.O.length "a" end""",
    "with module type": """module type S = sig module type T module M : T end
        module type I = sig val n : int end
        module F (X : S with module type T = I) = struct let n = X.M.n end
        module G (X : S with module type T := I) = struct let n = X.M.n end""",
    "substitutions": HAS_KEY
    + """module M : sig type 'a l := 'a list module J := K module type I := sig val n : J.t end
        include I val all : J.t l end = struct let n = 1 let all = [ n ] end let l =
        M.n :: M.all""",
    "the type of another module": PAIR
    + """module Q : module type of P = struct type t = { a : int } type u = L | R of t
        let z = { a = 1 } end let r = Q.R Q.z let n = Q.z.Q.a""",
    "the type of a module, for a parameter": PAIR
    + """module F (X : module type of P) = struct let r = X.R { X.z with X.a = 2 } end
        module A = F (P) let r : P.u = A.r""",
    "the type of an alias": PAIR
    + "module A = P module F (X : module type of A) = struct let r = P.R X.z end",
    "the type of an include": PAIR
    + "module F (X : module type of struct include P end) = struct let r = P.R X.z end",
    "the type of an application": BOX
    + """module F (X : module type of Box (Int)) = struct let b = X.put 1 end
        module A = F (Box (Int))""",
    "the type of a module, constrained": PAIR
    + """module Q : module type of P with type t = P.t = struct type t = P.t = { a : int }
        type u = L | R of t let z = P.z end let r = Q.R P.z""",
    "the type of a module, erased": PAIR
    + "include (P : module type of P with type t := P.t) type t = int let r = R P.z",
    "the type of a module, overridden": """module L : sig include module type of List
        val hd : 'a list -> 'a option end =
        struct include List let hd l = nth_opt l 0 end let o : int option = L.hd (L.rev [])""",
    "the type of a nested module": """module A = struct exception E of int
        module In = struct type t = C of { n : int } let c = C { n = 1 } end let c = In.c end
        module B : module type of A = struct exception E of int
        module In = struct type t = C of { n : int } let c = C { n = 2 } end let c = In.c end
        let n = match B.c with B.In.C r -> (try r.n with B.E n -> n)""",
    "the type of a parameter": """module F (X : sig type t end) (Y : module type of X) = struct end
        module A = F (Int) (Bool)""",
    "the type of a module with a functor": """module P = struct module G (X : sig end) = X end
        module F (X : module type of P) (Y : module type of Map) = struct
        module M = Y.Make (Int) let m = M.singleton 1 1 end""",
    "a private type through others": """module type S = sig type t = private int end
        module A : S = Int module B : S = A module C : S = struct type t = B.t end""",
    "an application behind a signature": BOX
    + """module M : sig module K : sig type t val k : t end val b : Box(K).t end = struct
        module K = struct type t = int let k = 1 end module B = Box (K) let b = B.put 1 end
        module B = Box (M.K) let l = [ M.b; B.Box M.K.k ]""",
    "all kinds of type in two applications": """module F (X : sig end) = struct
        type v = [ `A of v | `B ] type 'a t = C of { mutable n : 'a; v : v }
        and p = private int list type a end module A = F (Int) module B = F (Int)
        let f (A.C r) = r.n
        let n = f (B.C { n = 1; v = `B }) let g (p : A.p) (a : A.a) : B.p * B.a = (p, a)""",
    "two applications": BOX
    + "module A = Box (Int) module B = Box (Int) let l = [ A.put 1; B.Box 2 ]",
    "two sealed applications": SEALED
    + "module A = Bag (Int) module B = Bag (Int) let b = A.add 1 B.none",
    "two applications through an alias": BOX
    + "module I = Int module A = Box (I) module B = Box (Int) let l = [ A.put 1; B.put 2 ]",
    "two curried applications": """module F (X : sig end) (Y : sig end) = struct
        type r = { mutable n : int } let r = { n = 0 } end
        module A = F (Int) (Char) module B = F (Int) (Char) let l = [ A.r; B.r ]""",
    "applications inside two applications": """module F (X : Set.OrderedType) = struct
        module S = Set.Make (X) module T = Set.Make (struct type t = X.t let compare =
        X.compare end)
        end module A = F (Int) module B = F (Int) module S = Set.Make (Int)
        let s = S.union A.S.empty B.S.empty let t = A.T.union A.T.empty B.T.empty""",
    "a local application": """let n = let module L = Set.Make (Int) in L.cardinal L.empty
        module S = Set.Make (Int) let s = let module L = Set.Make (Int) in L.add 1 S.empty""",
    "a path before the application": BOX
    + "let f (b : Box(Int).t) = b module A = Box (Int) let b = f (A.put 1)",
    "a path of the library's": """let f (m : int Map.Make(String).t) = m
        module M = Map.Make (String) let m = f M.empty""",
    "a path in a signature": """module M : sig
        module K : sig type t val compare : t -> t -> int end val m : int Map.Make(K).t end =
        struct module K = Int module T = Map.Make (K) let m = T.singleton 1 1 end
        module T = Map.Make (M.K) let n = T.cardinal M.m""",
    "a path to a sealed functor": """module M : sig
        module F (X : sig end) : sig type t val n : t -> int end val v : F(Int).t end = struct
        module F (X : sig end) = struct type t = V let n V = 0 end module A = F (Int)
        let v = A.V end
        module B = M.F (Int) let n = B.n M.v""",
    "a path to a module type": """module F (X : sig type t end) = struct
        module type S = sig val x : X.t end end module M : F(Int).S = struct let x = 1 end""",
    "a path in a constraint": """module type S = sig module M : Set.S end
        module F (X : S with module M = Set.Make(Int)) = struct let s = X.M.add 1 X.M.empty end""",
}

INVALID = {
    "the later val counts": "module M : sig val x : int val x : bool end = struct let x = 1 end",
    "an included val counts": """module type A = sig val x : int end
        module M : sig include A val y : int end = struct let y = 1 end""",
    "another argument": BOX
    + "module A = Box (Int) module B = Box (struct type t = int end) let l = [ A.put 1; B.put 2 ]",
    "a generative functor": """module F () = struct type t = A end
        module A = F () module B = F () let l = [ A.A; B.A ]""",
    "a sealed argument": SEALED
    + """module type T = sig type t = int end module I : T = Int
        module A = Bag (I) module B = Bag (Int) let b = A.add 1 B.none""",
    "with a module that lacks a value": HAS_KEY
    + "module E = struct type t = int end module F (X : S with module Key = E) = struct end",
    "with a module of other types": HAS_KEY
    + """module M : S with module Key = K = struct
        module Key = struct type t = bool let one = true let two = 2 end let k = true end""",
    "with a name that is missing": HAS_KEY + "module F (X : S with module Lock = K) = struct end",
    "an erased module": HAS_KEY
    + "module F (X : S with module Key := K) = struct let n = X.Key.one end",
    "a substitution": """module M : sig type t := int val x : t end = struct let x = 1
        end type u = M.t""",
    "the type of a module, lacking a value": PAIR
    + "module Q : module type of P = struct type t = { a : int } type u = L | R of t end",
    "the type of a module, with another definition": PAIR
    + """module Q : module type of P = struct type t = { a : int } type u = R of t | L
        let z = { a = 0 } end""",
    "the type of a module, kept abstract": """module A : sig type t val z : t end =
        struct type t = int let z = 0 end
        module B : module type of A = struct type t = bool let z = true end let b = not B.z""",
}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def inferred(text):
    Path("m.ml").write_text(text)
    (unit,) = Project(["m.ml"], Options(library=True)).units
    return unit


def check(files, **options):
    for name, text in files.items():
        Path(name).write_text(text)
    return {each.path.removeprefix("./"): each for each in liquid.check(".", **options).files}


def statuses(report):
    return {each.status for each in report.checks}


@pytest.mark.parametrize("name", VALID)
def test_valid_modules_are_read_whole(name):
    (report,) = check({"m.ml": VALID[name]}, library=True).values()
    assert [each.text for each in (*report.errors, *report.unsupported)] == []


@pytest.mark.parametrize("name", INVALID)
def test_mistakes_are_errors(name):
    assert inferred(INVALID[name]).error


@pytest.mark.skipif(not shutil.which("ocamlc"), reason="OCaml is not installed")
def test_ocaml_agrees_on_which_are_valid():
    def is_accepted(text):
        Path("m.ml").write_text(text)
        return subprocess.run(["ocamlc", "-i", "m.ml"], capture_output=True).returncode == 0

    assert [name for name, text in VALID.items() if not is_accepted(text)] == []
    assert [name for name, text in INVALID.items() if is_accepted(text)] == []


UNIT = "module One = struct type t = int let size = 1 end "
NESTS = "module type S = sig module U : sig type t val size : int end end "
OTHER = "struct type t = int let size = 0 end"


@pytest.mark.parametrize(
    "rest",
    [
        NESTS + "module F (X : S with module U = One) = struct let n () = 6 / X.U.size end",
        NESTS
        + """module type T = sig module In : S end
        module F (X : T with module In.U = One) = struct let n () = 6 / X.In.U.size end""",
        NESTS
        + f"""module M : S with module U = One = struct module U = {OTHER} end let n ()
        = 6 / M.U.size""",
        """module type S = sig module U : sig type t val size : int end module V : sig
        type t val size : int end end
        module F (X : S with module U := One and module V = One) = struct let n () = 6
        / X.V.size end""",
        "module F (X : module type of One) = struct let n () = 6 / X.size end",
        "module F (X : module type of struct include One end) = struct let n () = 6 / X.size end",
        f"module M : module type of One = {OTHER} let n () = 6 / M.size",
    ],
)
def test_a_signature_equates_no_values(rest):
    assert statuses(check({"m.ml": UNIT + rest})["m.ml"]) & {"unproved", "refuted"}


def test_a_sealed_module_keeps_its_own_values():
    rest = "module M : S with module U = One = struct module U = One end let n () = 6 / M.U.size"
    assert check({"m.ml": UNIT + NESTS + rest})["m.ml"].verdict == "safe"


@pytest.mark.parametrize(("other", "verdict"), [("bool", "safe"), ("X.t", "unknown")])
def test_the_abstract_types_of_a_model_may_be_any(other, verdict):
    text = f"""module A : sig type t end = struct type t = char end
    module F (X : module type of A) = struct
      let f (a : int array) (b : {other} array) x =
        if Array.length a > 0 && Array.length b > 0 then (a.(0) <- 1; b.(0) <- x; 6 / a.(0)) else 0
    end"""
    assert check({"m.ml": text})["m.ml"].verdict == verdict


def test_two_applications_share_an_abstract_type_but_not_their_state():
    text = """module Slots (X : sig end) : sig type t val add : unit -> t val get : t
        -> int end = struct
      type t = int
      let cells = ref [||]
      let add () = cells := Array.make 1 0; 0
      let get i = !cells.(i)
    end
    module A = Slots (Int) module B = Slots (Int) let n = B.get (A.add ())"""
    assert check({"m.ml": text})["m.ml"].verdict == "unsafe"


def test_a_run_orders_a_set_as_its_own_application_does():
    text = """module Down = struct type t = int let compare a b = Int.compare b a end
    let size (s : Set.Make(Down).t) = s
    module S = Set.Make (Down)
    let () = assert (S.min_elt (size (S.of_list [ 1; 2 ])) = %d)"""
    assert check({"m.ml": text % 2})["m.ml"].verdict == "unknown"
    assert check({"m.ml": text % 1})["m.ml"].verdict == "unsafe"


def test_an_invariant_and_a_measure_serve_each_application():
    text = """module Stack (E : sig type t end) = struct
      type t = Nil | On of E.t * t
      type step = { by : int }
      (*@ invariant step(s) : s.by > 0 *)
      let rec depth = function Nil -> 0 | On (_, rest) -> 1 + depth rest
      (*@ val top : {s:t | depth s > 0} -> E.t *)
      let top = function On (x, _) -> x | Nil -> assert false
    end
    module A = Stack (Int) module B = Stack (Int)
    let f (s : B.step) = B.top (A.On (6, B.Nil)) mod s.by"""
    assert check({"m.ml": text})["m.ml"].verdict == "safe"
    assert check({"m.ml": text.replace("A.On (6, B.Nil)", "A.Nil")})["m.ml"].verdict == "unsafe"


SCALE = """module Scale (X : sig val by : int end) = struct let n = 6 / X.by end
module Half = Scale (struct let by = 2 end)"""
USE = "module Z = Lib.Scale (struct let by = 0 end)"


@pytest.mark.parametrize("program", [False, True])
@pytest.mark.parametrize("type", ["", ": functor (X : sig val by : int end) -> sig end"])
def test_another_name_of_a_functor_is_left_to_clients_unless_it_is_applied(type, program):
    text = f"{SCALE} module Again {type} = Scale"
    verdict = check({"lib.ml": text}, program=program)["lib.ml"].verdict
    assert verdict == ("unknown" if type else "unsafe")
    text = text.replace("Half = Scale (struct let by = 2 end)", "Half = struct end")
    text += " module Third = Again (struct let by = 3 end)"
    assert check({"lib.ml": text}, program=program)["lib.ml"].verdict == "safe"


@pytest.mark.parametrize("program", [False, True])
@pytest.mark.parametrize(
    ("other", "status"),
    [
        ({"main.ml": "let n = Lib.Half.n let o = object end"}, "proved"),
        ({"main.ml": f"{USE} let broken = 1 + true"}, "unproved"),
        ({"main.ml": f"{USE} let ("}, "unproved"),
        ({"main.ml": f"let o = object method m = let {USE} in Z.n end"}, "unproved"),
        ({"main.ml": f"let m = (module struct {USE} end : Other.S)"}, "unproved"),
        ({"lexer.mll": f"{{ {USE} }} rule t = parse _ {{ () }}"}, "unproved"),
    ],
)
def test_code_that_is_not_checked_may_apply_a_functor_of_another_file(other, status, program):
    reports = check({"lib.ml": SCALE, **other}, program=program, front_end="builtin")
    assert statuses(reports["lib.ml"]) == {"proved", status}


@pytest.mark.parametrize(
    "item",
    [
        "module Scale : functor (X : sig val by : int end) -> Elsewhere.S",
        "module Scale : Elsewhere.F",
        "module rec Scale : functor (X : sig val by : int end) -> sig end",
        "include Elsewhere.S",
        "[%%generated]",
    ],
)
def test_an_unsupported_declaration_may_export_a_functor(item):
    assert "unproved" in statuses(check({"lib.ml": SCALE, "lib.mli": item})["lib.ml"])


def test_a_private_abbreviation_may_be_sealed_twice():
    signature = "module M : sig type t type w = private t end"
    files = {"m.ml": f"{signature} = struct type t = A type w = t end", "m.mli": signature}
    assert check(files)["m.ml"].verdict == "safe"


def test_an_unsupported_declaration_does_not_end_the_search():
    files = {
        "m.ml": "let make () = object end let first a = a.(0)",
        "m.mli": "val make : unit -> < > val first : int array -> int",
    }
    assert statuses(check(files)["m.ml"]) == {"refuted"}
