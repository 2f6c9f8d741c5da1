"""What a functor may assume of its argument, and types of different names that may be one."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tests.fuzzing.projects.draft import Draft, declaration
from tests.fuzzing.projects.tree import Functor, Item, Module, Node, Sealing

_SMALL, _ANY = ("fun n -> n land 1 + 1", "fun n -> n"), "fun _ -> Client.meddle (); Client.int ()"
# A member's type, a right and a wrong definition in the file, a client's, and how to get an int.
_MEMBERS = (
    ("int", ("[[1 ~ 3]]", "0"), "Client.int ()", "$K.get"),
    ("int -> int", _SMALL, _ANY, "$K.get n"),
    ("t -> int", _SMALL, _ANY, "$K.get $K.one"),
    ("int ref", ("ref 1", "ref 0"), "Client.cell ()", "!$K.get"),
    ("int list", ("[1]", "[]"), "Client.list Client.int", "List.length $K.get"),
    ("int Lazy.t", ("lazy 2", "lazy 0"), "lazy (Client.int ())", "Lazy.force $K.get"),
)
# A parameter's type, the path to the key in it, and an argument around the key `$key`.
_PARAMETERS = (
    ("KEY", "X", "$key"),
    ("KEY with type t = int", "X", "$key"),
    ("KEY with type t = Own.t", "X", "$key"),
    ("KEY with type t := int", "X", "$key"),
    ("sig include KEY end", "X", "$key"),
    ("module type of Own", "X", "$key"),
    ("CONFIG", "X.Key", "struct module Key = $key end"),
    ("CONFIG with type Key.t = int", "X.Key", "struct module Key = $key end"),
    ("CONFIG with module Key = Own", "X.Key", "struct module Key = $key end"),
    ("CONFIG with module Key = Own", "X.Key", "struct module Key = $key end"),
    ("sig module Key : module type of Own end", "X.Key", "struct module Key = $key end"),
)
_USES = "[[100 / $i ~ [|1; 2; 3; 4|].($i) ~ assert ($i > 0) ~ Array.make ($i mod 9 - 1) 0]]"


def parameters(draft: Draft) -> list[Node]:
    """A body that trusts its argument is safe only while the file alone can apply it."""
    type, (right, wrong), foreign, read = draft.pick(_MEMBERS)
    expected, key, argument = draft.pick(_PARAMETERS)
    applications = draft.pick([0, 0, 1, 1, 2])
    no_overflow = draft.chance(0.7) and applications and "ref" not in type
    own = draft.text(f"{{{{{right} ~ {wrong}}}}}" if no_overflow else right)
    members = f"val one : t val get : {type}"

    def structure(get: str) -> str:
        return f"struct type t = int let one = 0 let get : {type} = {get} end"

    def applied(module: str) -> str:
        return f"({argument.replace('$key', module)})"

    items: list[Node] = [
        declaration(f"module type KEY = sig type t {members} end"),
        declaration("module type CONFIG = sig module Key : KEY end"),
        Item(
            f"module Own = {structure(own)}",
            f"module Own : sig type t = int {members} end",
        ),
    ]
    prefix = draft.pick(["", "", f"module K = {key}", f"open {key}", f"include {key}"])
    qualifier = f"{key}." if not prefix else "K." if prefix.startswith("module") else ""
    read = read.replace("$K.", qualifier)
    by_file = [applied("Own"), applied(structure(own))][:applications]
    body = f"let i = {read} in ignore ({_USES})"
    if not no_overflow:
        twice = f" ~ if {read} > 0 && {read} < 4 then let i = {read} in" * (type != "int")
        test = f"let i = {read} in if 0 < i && i < 4 then"
        body = f"{{{{{test} ~ let i = {read} in{twice}}}}} ignore ({_USES})"
    run = draft.function("run", {"n": "int"}, draft.text(body, i="i"))
    listed = not no_overflow or (draft.interface and draft.slips())
    functor = Functor(f"(X : {expected})", (*by_file,), (applied(structure(foreign)),), listed)
    name = draft.name("Make")
    if no_overflow and draft.slips():
        again = draft.pick([f"= {name}", f"(X : {expected}) = {name} (X)"])
        functor = replace(functor, again=again)
    elif no_overflow and not draft.interface and draft.slips():
        functor = replace(functor, by_user=applied(structure(wrong)))
    inside = (*[Item(prefix)] * bool(prefix), run)
    return [*items, Module(name, inside, draft.pick(list(Sealing)), functor)]


@dataclass(frozen=True)
class _Cell:
    definition: str
    make: str  # from `$v`
    read: str  # `$x`
    write: str
    invariant: str = ""


_CELLS = (
    _Cell("{ mutable n : int }", "{ n = $v }", "$x.n", "$x.n <- $v", "v.n > 0"),
    _Cell("{ k : int; mutable n : int }", "{ k = 0; n = $v }", "$x.n", "$x.n <- $v", "v.n > 0"),
    _Cell(
        "C of { mutable n : int }",
        "C { n = $v }",
        "match $x with C c -> c.n",
        "match $x with C c -> c.n <- $v",
    ),
    _Cell("C of int ref", "C (ref $v)", "match $x with C r -> !r", "match $x with C r -> r := $v"),
    _Cell("{ r : int ref }", "{ r = ref $v }", "!($x.r)", "$x.r := $v"),
)
# Ways for the module B to have the type of A.
_COPIES = (
    "module B = A",
    "module B = struct include A end",
    "module B = struct type t = A.t = $definition end",
    "module B : sig type t = A.t = $definition end = A",
    "module Id (X : sig type t = $definition end) = X\nmodule B = Id (A)",
    "module Id (X : sig type t = $definition end) = struct type t = X.t = $definition end\n"
    "module B = Id (A)",
)
_APPLICATIONS = (
    "module A = Cell (Int)\nmodule B = Cell (Int)",
    "module E = struct type t = int end\nmodule A = Cell (E)\nmodule B = Cell (E)",
    "module A = Cell (Int)\nmodule Outer = struct module B = Cell (Int) end\nmodule B = Outer.B",
    "module Again (E : sig type t end) = Cell (E)\nmodule A = Cell (Int)\nmodule B = Again (Int)",
)


def aliases(draft: Draft) -> list[Node]:
    """A function reads through `a` and writes through `b`, and a client passes one value twice."""
    cell = draft.pick(_CELLS)
    shape = f"sig type t = {cell.definition} end"
    own = f"struct type t = {cell.definition} end"
    first = Item(f"module A = {own}", f"module A : {shape}")
    kinds = ["copy", "parameter", "parameters", "setter", "invariant", "twice", "twice"]
    kind = draft.pick(kinds[:5] if draft.interface else kinds)
    a, b = {"parameters": ("Y", "X"), "copy": ("A", "B"), "twice": ("A", "B")}.get(kind, ("A", "X"))

    def within(module: str, template: str, **values: str) -> str:
        return f"{module}.({draft.text(template, **values)})"

    def write(value: str) -> str:
        return f"X.set b {value}" if kind == "setter" else within(b, cell.write, x="b", v=value)

    read, reset = within(a, cell.read, x="a"), within(a, cell.write, x="a", v="1")
    spoil = draft.text(
        "[[$w ~ $w ~ List.iter (fun () -> $w) [()] ~ (fun () -> $w) ()]]", w=write("0")
    )
    use = f"let i = {read} in ignore ([[100 / i ~ assert (i > 0)]])"
    body = (
        f"[[{{{{{spoil}; if {read} > 0 then ({use}) ~ if {read} > 0 then ({spoil}; {use})}}}}"
        f" ~ {{{{{spoil}; {reset} ~ {reset}; {spoil}}}}}; {use}"
        f" ~ {reset}; {{{{{write('2')} ~ {spoil}}}}}; {use}]]"
    )
    if kind == "invariant" and cell.invariant:
        annotated = own.replace(" end", f"\n  (*@ invariant t(v) : {cell.invariant} *) end")
        first = Item(f"module A = {annotated}", first.signature)
        body = f"{{{{{write('2')} ~ {spoil}}}}}; {use}"
    name = draft.name("both")
    action = f"let v = {within('A', cell.make, v='1')} in {name} v v"
    both = Item(
        f"let {name} (a : {a}.t) (b : {b}.t) =\n  {draft.text(body)}",
        f"val {name} : {a}.t -> {b}.t -> unit",
        name,
        (action,),
    )
    if kind == "twice":
        sealing = draft.pick(["", f" : {shape}"])
        functor = Item(f"module Cell (E : sig type t end){sealing} = {own}")
        return [functor, Item(draft.pick(_APPLICATIONS)), both]
    if kind == "copy":
        code = draft.text(draft.pick(_COPIES), definition=cell.definition)
        return [first, Item(code, f"module B : sig type t = A.t = {cell.definition} end"), both]
    functor = Functor(f"(X : {shape})", by_client=("(A)",))
    if kind == "parameters":
        functor = Functor(f"(X : {shape}) (Y : {shape})", by_client=("(A) (A)",))
    elif kind == "setter":
        setter = f"(struct type t = A.t let set b v = {within('A', cell.write, x='b', v='v')} end)"
        functor = Functor("(X : sig type t val set : t -> int -> unit end)", by_client=(setter,))
    return [first, Module(draft.name("Make"), (both,), functor=functor)]
