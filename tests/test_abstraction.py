"""The invariant of an abstract or private type holds of all that can leave its signature."""

import shutil
import subprocess

import pytest

import liquid

# `get` is safe just if no index but 0 or 1 can become a `t`. Each case adds some items.
MODULE = """
{before}
module M : sig
  {declaration}
  val first : t
  val get : t -> string
  {signature}
end = struct
  type t = int
  let first = 0
  let get i = [| "a"; "b" |].(i)
  {structure}
end
{after}
"""
IRREGULAR = "type 'a nest = Flat of 'a | Deep of ('a * 'a) nest"
GADT = "type _ tag = Int : int tag"


def program(signature="", structure="", before="", after="", declaration="type t", index=0):
    structure = structure.replace("INDEX", str(index))
    return MODULE.format(**locals())


def status_of_get(text, **options):
    (file,) = liquid.check(text=text, **options).files
    assert not file.errors, file.errors
    (status,) = {each.status for each in file.checks if each.location.excerpt[1].endswith(".(i)")}
    return status


def assert_fails(text, client, folder):
    if shutil.which("ocaml"):
        (folder / "client.ml").write_text(f"{text}\nlet _ = {client}")
        done = subprocess.run(["ocaml", "-w", "-a", folder / "client.ml"], capture_output=True)
        assert b"index out of bounds" in done.stderr, done.stderr


TRACKED = {
    "pair": ("val v : t * int", "let v = (INDEX, 9)", "M.get (fst M.v)"),
    "option": ("val v : unit -> t option", "let v () = Some INDEX", "M.get (Option.get (M.v ()))"),
    "callback": ("val v : (t -> 'a) -> 'a", "let v f = f INDEX", "M.v M.get"),
    "lazy": ("val v : t Lazy.t", "let v = lazy INDEX", "M.get (Lazy.force M.v)"),
    "ref": (
        "val v : t ref -> unit",
        "let v r = r := INDEX",
        "let r = ref M.first in M.v r; M.get !r",
    ),
    "abbreviation": (
        "type u = t list val v : u",
        "type u = t list let v = [ INDEX ]",
        "List.map M.get M.v",
    ),
    "abstract": (
        "type u val v : u val open_ : u -> t",
        "type u = t * t let v = (0, INDEX) let open_ = snd",
        "M.get (M.open_ M.v)",
    ),
    "parameter": (
        "type 'a box val v : t box val open_ : 'a box -> 'a",
        "type 'a box = 'a * int let v = (INDEX, 9) let open_ = fst",
        "M.get (M.open_ M.v)",
    ),
    "submodule": (
        "module N : sig val v : t end",
        "module N = struct let v = INDEX end",
        "M.get M.N.v",
    ),
}
UNTRACKED = {
    "polymorphic variant": (
        "val v : [ `A of t ]",
        "let v = `A 2",
        "match M.v with `A x -> M.get x",
    ),
    "parameter of a polymorphic variant": (
        "type 'a r = [ `A of 'a ] val v : t r",
        "type 'a r = [ `A of 'a ] let v = `A 2",
        "match M.v with `A x -> M.get x",
    ),
    "type variable of a val": (
        "val v : int -> t",
        "(*@ val v : 'a -> 'a *) let v x = x",
        "M.get (M.v 2)",
    ),
    "private by a constraint": (
        "include sig type u val v : u end with type u = private t",
        "type u = int let v = 2",
        "M.get (M.v :> M.t)",
    ),
    "library value in a module like another": (
        "module A : sig val minus_one : t end module B : module type of A",
        "module A = struct let minus_one = 0 end module B = Int",
        "M.get M.B.minus_one",
    ),
    "functor like another": (
        "module F (X : sig end) : sig val v : t end module G : module type of F",
        "module F (X : sig end) = struct let v = 0 end"
        " module G (X : sig end) = struct let v = 2 end",
        "let module R = M.G (Int) in M.get R.v",
    ),
    "irregular type": (
        f"{IRREGULAR} val v : t nest",
        f"{IRREGULAR} let v = Flat 2",
        "match M.v with M.Flat x -> M.get x",
    ),
    "partly tracked abstract type": (
        "type 'a box val v : t box val open_ : 'a box -> 'a",
        "type 'a box = 'a * [ `A of 'a ] let v = (0, `A 2) let open_ (_, `A x) = x",
        "M.get (M.open_ M.v)",
    ),
    "record": (
        "type r = { it : t } val v : r",
        "type r = { it : t } let v = { it = 2 }",
        "M.get M.v.M.it",
    ),
    "exception": (
        "exception E of t val v : unit -> unit",
        "exception E of t let v () = raise (E 2)",
        'try M.v (); "" with M.E x -> M.get x',
    ),
    "private abbreviation": (
        "type u = private t val v : u",
        "type u = int let v = 2",
        "M.get (M.v :> M.t)",
    ),
    "library value": (
        "val succ : t -> t",
        "include (Int : sig val succ : int -> int end)",
        "M.get (M.succ (M.succ M.first))",
    ),
    "external": (
        'external v : int -> t = "%identity"',
        'external v : int -> t = "%identity"',
        "M.get (M.v 2)",
    ),
    "functor's result": (
        "module F (X : sig end) : sig val v : t end",
        "module F (X : sig end) = struct let v = 2 end",
        "let module R = M.F (struct end) in M.get R.v",
    ),
    "functor's parameter": (
        "module F (X : sig val use : t -> string end) : sig end",
        "module F (X : sig val use : t -> string end) = struct let _ = X.use 2 end",
        "let module R = M.F (struct let use = M.get end) in ()",
    ),
    "unsupported value": ("val v : t", "let v = (object method it = 2 end)#it", "M.get M.v"),
    "unsupported item": (
        "val v : < it : t >",
        "let v = object method it = 2 end",
        "M.get M.v#it",
    ),
    "unsupported type": (
        "type _ g = G : t -> int g val v : int g",
        "type _ g = G : t -> int g let v = G 2",
        "match M.v with M.G x -> M.get x",
    ),
}


@pytest.mark.parametrize("way", TRACKED)
def test_what_leaves_in_a_tracked_place_is_part_of_the_invariant(way, tmp_path):
    signature, structure, client = TRACKED[way]
    assert status_of_get(program(signature, structure, index=1)) == "proved"
    slip = program(signature, structure, index=2)
    assert status_of_get(slip) in ("refuted", "unproved")
    assert_fails(slip, client, tmp_path)


@pytest.mark.parametrize("way", UNTRACKED)
def test_what_leaves_in_any_other_way_may_be_any_value(way, tmp_path):
    signature, structure, client = UNTRACKED[way]
    assert status_of_get(program(signature, structure)) in ("refuted", "unproved")
    assert_fails(program(signature, structure), client, tmp_path)


@pytest.mark.parametrize(
    "parts",
    [
        {"before": GADT},
        {"structure": GADT},
        {"after": "let wrap (x : M.t) = `A x"},
        {"after": "exception E of M.t let throw x = raise (E x)"},
        {"structure": "exception E of int let _ = E 2"},
        {"signature": "type u val v : [ `A of u ]", "structure": "type u = int let v = `A 2"},
        {"signature": "type u exception E of u", "structure": "type u = int exception E of u"},
        {
            "signature": "module F (X : sig type t end) : sig val v : X.t list end",
            "structure": "module F (X : sig type t end) = struct let v = [] end",
        },
    ],
    ids=str,
)
def test_a_way_out_for_something_else_costs_nothing(parts):
    assert status_of_get(program(**parts)) == "proved"


MAKE = {"signature": "val make : int -> t", "structure": "let make i = i"}
USERS = "let get = M.get let one () = if Random.bool () then M.first else M.make 1\n"


def test_a_constructor_that_is_no_entry_gives_clients_only_what_entries_pass_on():
    assert status_of_get(program(**MAKE, after=USERS)) == "proved"
    assert status_of_get(program(**MAKE, after=USERS.replace("make 1", "make 2"))) == "refuted"
    assert status_of_get(program(**MAKE, after=USERS), entries=["get"]) == "unproved"


@pytest.mark.parametrize(
    ("leak", "client"),
    [
        ("let two () = `A (M.make 2)", "match two () with `A x -> get x"),
        ("exception E of M.t let two () = raise (E (M.make 2))", "try two () with E x -> get x"),
        (
            "module S = Set.Make (struct type t = M.t let compare = compare end)\n"
            "let two = S.singleton (M.make 2)",
            "get (S.choose two)",
        ),
        ("let make () = M.make 2 let two = object method it = make () end", "get two#it"),
        (
            "module F (X : sig val use : M.t -> string end) = struct let s = X.use (M.make 2) end",
            "let module R = F (struct let use = get end) in ()",
        ),
    ],
)
def test_what_such_a_constructor_gives_may_leave_the_program_in_other_ways(leak, client, tmp_path):
    text = program(**MAKE, after=USERS + leak)
    assert status_of_get(text) in ("refuted", "unproved")
    assert_fails(text, client, tmp_path)


def test_a_private_type_has_an_invariant(tmp_path):
    parts = {"declaration": "type t = private int", "signature": "val v : t"}
    assert status_of_get(program(**parts, structure="let v = 1")) == "proved"
    slip = program(**parts, structure="let v = 2")
    assert status_of_get(slip) == "refuted"
    assert_fails(slip, "M.get M.v", tmp_path)


PRIVATE_RECORD = """
module M : sig
  type t = private {{ mutable at : int; others : int array }}
  val make : unit -> t
  val get : t -> string
end = struct
  type t = {{ mutable at : int; others : int array }}
  let make () = {{ at = 1; others = [| 1 |] }}
  let get t = let i = {index} in [| "a"; "b" |].(i)
end
"""


def test_a_client_can_write_what_a_private_record_holds_but_not_its_fields(tmp_path):
    assert status_of_get(PRIVATE_RECORD.format(index="t.at")) == "proved"
    slip = PRIVATE_RECORD.format(index="t.others.(0)")
    assert status_of_get(slip) in ("refuted", "unproved")
    assert_fails(slip, "let t = M.make () in t.M.others.(0) <- 2; M.get t", tmp_path)


def test_two_modules_with_one_signature_have_an_invariant_each():
    text = """
    module type S = sig type t val first : t val get : t -> int end
    module A : S = struct type t = int let first = 1 let get i = [| 1; 2 |].(i) end
    module B : S = struct type t = int let first = 2 let get i = [| 1; 2; 3 |].(i) end
    """
    assert status_of_get(text) == "proved"


def test_the_program_may_feed_a_signature_with_values_that_clients_cannot_get(tmp_path):
    parts = {
        "before": """module N : sig type u val make : int -> u val read : u -> int end =
            struct type u = int let make i = i let read i = i end let one = N.make 1""",
        "signature": "val convert : N.u -> t",
        "structure": "let convert u = N.read u",
    }
    assert status_of_get(program(**parts)) == "proved"
    slip = program(**parts, after="let two () = `A (M.convert (N.make 2))")
    assert status_of_get(slip) in ("refuted", "unproved")
    assert_fails(slip, "match two () with `A x -> M.get x", tmp_path)


def test_a_client_may_apply_a_functor_again_for_values_of_the_same_type(tmp_path):
    text = """
    module type S = sig type t val make : int -> t val read : t -> int end
    module Plain = struct type t = int let make i = i let read i = i end
    module Seal (X : S) : S = X
    open struct module M = Seal (Plain) end
    let first = M.make 0
    let get t = let i = M.read t in [| "a"; "b" |].(i)
    """
    assert status_of_get(text) == "proved"
    assert status_of_get(text, library=True) in ("refuted", "unproved")
    assert_fails(text, "let module N = Seal (Plain) in get (N.make 2)", tmp_path)


@pytest.mark.parametrize(
    ("param", "body", "client"),
    [
        (
            "val k : TYPE -> string",
            "let _ = Y.k 2",
            "module N = M.G (X) (struct let k = A.get end)",
        ),
        (
            "exception E of TYPE",
            "let _ = raise (Y.E 2)",
            "exception E of A.t let _ = try let module N = M.G (X) (struct exception F = E "
            "exception E = F end) in () with E i -> ignore (A.get i)",
        ),
    ],
)
def test_one_functor_may_make_values_of_another_behind_their_signature(
    param, body, client, tmp_path
):
    text = """
    module M : sig
      module F (X : sig end) : sig type t val first : t val get : t -> string end
      module G (X : sig end) (Y : sig {declared} end) : sig end
    end = struct
      module F (X : sig end) = struct
        type t = int let first = 0 let get i = [| "a"; "b" |].(i)
      end
      module G (X : sig end) (Y : sig {real} end) = struct {body} end
    end
    """
    real = param.replace("TYPE", "int")
    assert status_of_get(text.format(declared=real, real=real, body=body)) == "proved"
    text = text.format(declared=param.replace("TYPE", "F (X).t"), real=real, body=body)
    assert status_of_get(text) in ("refuted", "unproved")
    assert_fails(f"{text} module X = struct end module A = M.F (X) {client}", "()", tmp_path)


@pytest.mark.parametrize(
    ("functor", "client"),
    [
        (
            "(Y : sig val k : F (X).t -> string end) = struct open F (X) let _ = Y.k big end",
            "let module N = G (X) (struct let k = get end) in ()",
        ),
        (
            ": sig val v : Box (F (X)).u end = struct open F (X) open Box (F (X)) "
            "let v = wrap big end",
            "let module N = G (X) in let module B = Box (F (X)) in get (B.unwrap N.v)",
        ),
    ],
)
def test_a_value_may_leave_at_the_type_of_another_application(functor, client, tmp_path):
    text = """
    module F (X : sig end) : sig type t val zero : t val big : t val read : t -> int end =
      struct type t = int let zero = 0 let big = 2 let read i = i end
    module Box (Y : sig type t end) : sig type u val wrap : Y.t -> u val unwrap : u -> Y.t end =
      struct type u = Y.t let wrap x = x let unwrap x = x end
    module X = struct end
    open struct module A = F (X) end
    let first = A.zero
    let get t = let i = A.read t in [| "a"; "b" |].(i)
    """
    assert status_of_get(text) == "proved"
    text += f"module G (X : sig end) {functor}"
    assert status_of_get(text) in ("refuted", "unproved")
    assert_fails(text, client, tmp_path)


def test_a_type_from_an_argument_with_no_path_is_abstract_in_the_type_of_the_result(tmp_path):
    text = """
    module type S = sig type t val v : t end
    module Same (X : S) = X
    module Named : S = struct type t = int let v = 1 end
    module M = Same ({argument})
    module F (X : module type of M) = struct let get () = let i = if X.v = X.v then 0 else 2 in
      [| "a"; "b" |].(i)
    end
    """
    assert status_of_get(text.format(argument="Named")) == "proved"
    slip = text.format(argument="(struct type t = int let v = 1 end : S)")
    assert status_of_get(slip) == "unproved"
    client = "let module R = F (struct type t = float let v = nan end) in R.get ()"
    assert_fails(slip, client, tmp_path)


@pytest.mark.parametrize("definition", ["", "= { at : int }"])
def test_no_witness_rests_on_an_equation_that_module_type_of_may_drop(definition):
    text = """
    module M : sig type t {definition} val make : int -> t val get : t -> string end = struct
      type t = {{ at : int }} let make at = {{ at }} let get _ = ""
    end
    module N : module type of {model} = struct
      include M let make _ = make 0 let get t = let i = if t = make 0 then 0 else 2 in
      [| "a"; "b" |].(i)
    end
    """
    kept = text.format(definition=definition, model="struct include M end")
    assert status_of_get(kept, library=True) == "refuted"
    assert status_of_get(text.format(definition=definition, model="M"), library=True) == "unproved"


BOX = """module Box (X : sig type t end) : sig type t val put : X.t -> t val take : t -> X.t end =
    struct type t = X.t let put x = x let take x = x end"""
APPLICATIONS = {
    "the library's": ("", "Set.Make (K)", "singleton", "choose"),
    "the program's": (BOX, "Box (K)", "put", "take"),
    "a variant": (
        "module Tag (X : sig type t end) = struct type t = T of X.t let put x = T x"
        " let take (T x) = x end",
        "Tag (K)",
        "put",
        "take",
    ),
    "two arguments": (
        f"{BOX} module Two (X : sig type t end) (Y : sig end) = Box (X)",
        "Two (K) (Int)",
        "put",
        "take",
    ),
}


@pytest.mark.parametrize("functor", APPLICATIONS)
def test_a_type_from_a_functor_may_hold_values_of_its_argument(functor, tmp_path):
    before, applied, put, take = APPLICATIONS[functor]
    text = f"""{before}
    module M : sig
      module K : sig type t val first : t val compare : t -> t -> int val get : t -> string end
      ITEM
    end = struct
      module K = struct
        type t = int let first = 0 let compare (a : int) b = compare a b
        let get i = [| "a"; "b" |].(i)
      end
      module B = {applied}
      let v = B.{put} 2
    end
    """
    assert status_of_get(text.replace("ITEM", "")) == "proved"
    slip = text.replace("ITEM", f"val v : {applied}.t")
    assert status_of_get(slip) in ("refuted", "unproved")
    assert_fails(slip, f"let open M in let module B = {applied} in K.get (B.{take} v)", tmp_path)


@pytest.mark.parametrize("argument", ["K", "Yield"])
def test_so_may_a_type_from_a_functor_of_the_same_signature(argument, tmp_path):
    param, inner = ("sig type t end", "X.t")
    if argument == "Yield":
        param, inner = ("functor (Y : sig end) -> sig type t end", "X (Int).t")
    text = f"""
    module M : sig
      module K : sig type t val first : t val get : t -> string end
      module Yield (Y : sig end) : sig type t = K.t end
      module Box (X : {param}) : sig type t val take : t -> {inner} end
      val v : Box ({argument}).t
    end = struct
      module K = struct
        type t = int let first = 0 let get i = [| "a"; "b" |].(i)
      end
      module Yield (Y : sig end) = K
      module Box (X : {param}) = struct type t = {inner} let take x = x end
      let v = 2
    end
    """
    assert status_of_get(text) in ("refuted", "unproved")
    assert_fails(text, f"let module B = M.Box (M.{argument}) in M.K.get (B.take M.v)", tmp_path)


@pytest.mark.parametrize("type", ["Tag (Int).t", "T.t"])
def test_a_witness_names_a_constructor_whose_module_has_no_name(type, tmp_path):
    text = f"""
    module Tag (X : sig end) = struct type t = T of int end
    module M : sig module T : module type of Tag (Int) val get : {type} -> string end = struct
      module T = Tag (Int) let get (T.T i) = [| "a"; "b" |].(i)
    end
    """
    (file,) = liquid.check(text=text).files
    (check,) = file.checks
    assert_fails(text, check.witness.call, tmp_path)


def test_an_entry_does_not_stand_for_an_item_that_gave_it_its_type(tmp_path):
    after = "let other = if false then M.minus_one else M.first"
    text = program("val minus_one : t", "include (Int : sig val minus_one : t end)", after=after)
    assert status_of_get(text) in ("refuted", "unproved")
    assert_fails(text, "M.get M.minus_one", tmp_path)


def test_a_value_that_only_some_versions_of_a_library_signature_have_may_make_any_value():
    names = """add add_seq bindings choose choose_opt compare equal exists filter filter_map find
        find_first find_first_opt find_last find_last_opt find_opt fold for_all is_empty iter map
        mapi max_binding max_binding_opt mem merge min_binding min_binding_opt of_seq partition
        remove singleton split to_rev_seq to_seq to_seq_from union update"""
    text = f"""
    module M : Map.S with type key = int = struct
      type key = int type 'a t = int let empty = 0
      let cardinal i = String.length [| "a"; "b" |].(i)
      {" ".join(f"let {name} _ = raise Exit" for name in names.split())}
      MORE
    end
    """
    assert status_of_get(text.replace("MORE", "")) == "proved"
    assert status_of_get(text.replace("MORE", "let of_list _ = 2")) in ("refuted", "unproved")


def test_a_functor_like_another_may_have_its_code_and_yield_other_values(tmp_path):
    text = program(
        "module F (X : sig end) : sig val v : t end module G : module type of F",
        "module P = Make (struct let n = 0 end) module F = P.F"
        " module Q = Make (struct let n = 2 end) module G = Q.F",
        "module Make (N : sig val n : int end) = struct"
        " module F (X : sig end) = struct let v = N.n end end",
    )
    assert status_of_get(text) in ("refuted", "unproved")
    assert_fails(text, "let module R = M.G (Int) in M.get R.v", tmp_path)


@pytest.mark.parametrize(("index", "statuses"), [(1, {"proved"}), (2, {"refuted", "unproved"})])
def test_an_abstract_type_stays_abstract_at_a_function_type(index, statuses):
    text = f"""
    module M : sig
      type 'a t
      val make : 'a -> 'a t
      val other : (int -> int) t
      val get : 'a t -> string
    end = struct
      type 'a t = 'a * int
      let make x = (x, 0)
      let other = (succ, {index})
      let get (_, i) = [| "a"; "b" |].(i)
    end
    let again : (int -> int) M.t = M.other
    """
    assert status_of_get(text, library=True) in statuses


def test_a_val_may_refine_the_argument_of_an_abstract_type():
    text = """
    module M : sig type 'a t val get : 'a t -> 'a end =
      struct type 'a t = 'a * int let get = fst end
    (*@ val share : {v:int | v > 0} M.t -> int *)
    let share m = 10 / M.get m
    """
    assert liquid.check(text=text).files[0].verdict == "safe"
    assert liquid.check(text=text.replace("v > 0", "v >= 0")).files[0].verdict != "safe"
