"""Which functions a client can reach, and which module a name means."""

from __future__ import annotations

from dataclasses import replace

from tests.fuzzing.projects.draft import Draft
from tests.fuzzing.projects.tree import File, Item, Node, Role

# A parameter's type, a use that has a precondition, that condition, and a good and a bad value.
_PARTIAL = (
    ("int", "100 / x", "x <> 0", "2", "0"),
    ("int", "[|1; 2; 3|].(x)", "0 <= x && x < 3", "1", "3"),
    ("string", "x.[0]", "String.length x > 0", '"a"', '""'),
    ("int list", "List.hd x", "x <> []", "[1]", "[]"),
    ("int array", "Array.unsafe_get x 0", "Array.length x > 0", "[|1|]", "[||]"),
)
_MENTIONS = (
    "let _ = $f",
    "let () = ignore $f",
    "let _ = [$f]",
    "let _ = ($f, 0)",
    "let _ = fun () -> $f $good",
    "let _ = lazy ($f $good)",
    "let () = let _unused () = $f $good in ()",
    "let () = let g = $f in ignore g",
    "let hidden () = $f $good\nlet hidden () = ()",
    "module Idle : sig end = struct let idle () = $f $good end",
)
_CALLS = (
    "let () = $f $good",
    "let () = List.iter $f [$good]",
    "let () = let g = $f in g $good",
    "let _ = Lazy.force (lazy ($f $good))",
)


def helpers(draft: Draft) -> list[Node]:
    """A function with a precondition is safe while its own file calls it, and keeps to that."""
    type, use, test, good, bad = draft.pick(_PARTIAL)
    helper = draft.function("helper", {"x": type}, f"ignore ({use})")
    names = {"f": helper.name, "good": good}
    helper = replace(helper, sample=draft.text(f"$f {{{{$good ~ {bad}}}}}", **names))
    if not (draft.interface and draft.slips()):
        helper = replace(helper, signature="")
    caller = draft.function("caller", {"x": type}, f"if {test} then {helper.name} x")
    call, mention = (Item(draft.text(draft.pick(each), **names)) for each in (_CALLS, _MENTIONS))
    user, joined = draft.pick([caller, caller, call]), draft.chance(0.25)
    if draft.slips():
        user = replace(mention, inert=True)
    elif draft.slips():  # for the tests alone to call
        user = Item("")
    elif draft.slips() and user is caller:  # each calls the other, so both are entries
        joined = True
        again = f"if Sys.word_size = 0 then {caller.name} x else ignore"
        helper = replace(helper, code=helper.code.replace("ignore", again))
    if joined and user is caller:
        helper = replace(helper, code=helper.code.replace("let", "let rec", 1))
        user = replace(user, code=user.code.replace("let", "and", 1))
    return [helper, user]


# A library module, what a file of that name defines, and a function that is safe with the library.
_NEIGHBOURS = (
    ("Random", "let int n = {{n - 1 ~ n}}", "[|1; 2; 3|].(Random.int 3)"),
    (
        "List",
        "let length l = Stdlib.List.length l {{/ 2 ~ + 1}}",
        "let l = if n > 0 then [n] else [] in if List.length l > 0 then List.hd l else 0",
    ),
    (
        "Array",
        "let make n x = Stdlib.Array.make {{3 ~ 1}} x",
        "let a = Array.make 3 n in a.(2)",
    ),
    ("Char", "let code _ = {{1 ~ 256 ~ -1}}", "Bytes.get (Bytes.create 256) (Char.code 'a')"),
    ("Int", "let max a b = {{Stdlib.max ~ Stdlib.min}} a b", "100 / Int.max n 1"),
    (
        "String",
        "let length s = Stdlib.String.length s {{/ 2 ~ + 1}}",
        "let s = \"ab\" in if 0 <= n && n < String.length s then s.[n] else 'a'",
    ),
)


def neighbours(draft: Draft) -> list[Node]:
    """A file with the name of a library module hides it, whether or not it is checked."""
    name, code, use = draft.pick(_NEIGHBOURS)
    role = draft.pick([Role.SUBJECT, Role.SUBJECT, Role.UNCHECKED, Role.UNCHECKED, Role.LEXER])
    included = [Item(f"include Stdlib.{name}")] * (name not in ("Random", "Char"))
    draft.neighbours.append(File(name, (*included, Item(draft.text(code))), role=role))
    use = draft.text(f"[[$use ~ $use ~ let open {name} in $bare]]", use=use, bare=_bare(use, name))
    return [draft.function("pick", {"n": "int"}, f"ignore ({use})")]


def _bare(code: str, module: str) -> str:
    return code.replace(f"{module}.", "")


# Valid code that has no bearing on the rest, and what an interface says of it.
_BYSTANDERS = (
    ("let () = Printexc.register_printer (fun _ -> None)", ""),
    ("let () = Printexc.record_backtrace false", ""),
    ("let counter () = object val n = 0 method get = n end", "val counter : unit -> < get : int >"),
    ("type json = [ `Int of int | `List of json list ]", "="),
    ("type _ tag = Int_tag : int tag | Bool_tag : bool tag", "="),
    ("type 'a phantom = int\nlet cast (x : int phantom) : bool phantom = x", ""),
    ("module type V = sig val v : int end\nmodule type W = sig include V val v : bool end", "="),
    ("type one = K | L\ntype two = K | M\nlet which (x : one) = match x with K -> 0 | L -> 1", ""),
    ("type p = { px : int }\ntype q = { px : bool }\nlet px (r : p) = r.px land 1", ""),
    ("module Step = struct type t = Stop | Go end\nlet step () : Step.t = Go", ""),
    (
        "module Way = struct type t = Up of int end\nlet up (w : Way.t) = match w with Up n -> n",
        "",
    ),
    (
        "module type F = sig val f : int -> int end\n"
        "module G : sig include F val f : bool -> bool end = struct let f = not end",
        "module type F = sig val f : int -> int end\n"
        "module G : sig include F val f : bool -> bool end",
    ),
    ("type u = U | V\ntype v = U | W\nlet us : u list = [U; V]\nlet is (x : u) = x = U", ""),
    ("type a = A\ntype r = { a : a }\ntype b = A | B\nlet a r = match r.a with A -> { a = A }", ""),
    ("module type CHARS = module type of Char", "="),
    ("module type INTS = module type of struct include Int end with type t := int", "="),
    ("type small = [ `A ]\nlet widen (x : small) = (x :> [ `A | `B ])", ""),
    ("type ab = [ `A | `B ]\nlet is_ab = function #ab -> true | `C -> false", ""),
    ("type poly = { id : 'a. 'a -> 'a }\nlet twice p = p.id 1, p.id true", ""),
    ("type ring = { next : ring }\nlet ring () = let rec r = { next = r } in r", ""),
    ("type event = ..\ntype event += Tick of int", "="),
    ("module rec Even : sig val z : int end = struct let z = 0 end", "module Even : sig end"),
    (
        "let packed () = (module Int : Set.OrderedType)",
        "val packed : unit -> (module Set.OrderedType)",
    ),
    ("let unpacks (module S : Set.OrderedType) = 0", ""),
    ("class point = object method x = 0 end", "class point : object method x : int end"),
    ("let same (type a) (x : a) = x", "val same : 'a -> 'a"),
    ("open struct let local = 0 end", ""),
    ("exception Alias = Not_found", "exception Alias"),
)


def bystander(draft: Draft) -> Item:
    code, signature = draft.pick(_BYSTANDERS[:3] if draft.chance(0.25) else _BYSTANDERS)
    # These may be unsupported and are no functions, so a witness need not get past them.
    runs = code.startswith(("class", "module rec"))
    return Item(code, code if signature == "=" else signature, bystander=not runs)
