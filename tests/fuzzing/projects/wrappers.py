"""Types that hold a value of another, and the code that puts one in or gets it out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from string import Template

from tests.fuzzing.projects.draft import Draft
from tests.fuzzing.projects.tree import Item, Module, Node, Sealing


@dataclass(frozen=True)
class Wrapper:
    """Templates. `$T` is the type held, `$W` the wrapper's own, and `$N` makes names unique.

    A declaration has `$P` and `$A` for its parameter and what it holds: `'a` for both, or else
    nothing and `$T`.
    """

    type: str
    wrap: str  # `$x`
    each: str  # `$do`, with `$x` bound to what `$w` holds
    put: str = ""  # `$x` into `$w`
    code: str = ""
    signature: str = ""  # if it is not the code
    functions: tuple[tuple[str, str, str], ...] = ()  # each a name, a type and a body
    reveal: str = ""  # a client's `each`, if that is another


def _declared(body: str, wrap: str, each: str, put: str = "") -> Wrapper:
    return Wrapper("$W", wrap, each, put, f"type $P w$N = {body}")


def _hidden(body: str, wrap: str, unwrap: str, shown: str = "", reveal: str = "") -> Wrapper:
    """An abstract type, or a private one if it is `shown`."""
    functions = (
        ("pack$N", "$A -> $P w$N", f"fun x -> {wrap}"),
        ("unpack$N", "$P w$N -> $A", f"fun w -> {unwrap}"),
    )
    code, signature = f"type $P w$N = {body}", f"type $P w$N{shown and f' = private {body}'}"
    each = "let $x = ${Q}unpack$N $w in $do"
    return Wrapper("$W", "${Q}pack$N $x", each, "", code, signature, functions, reveal)


def _filled(type: str, create: str, add: str, each: str) -> Wrapper:
    return Wrapper(type, f"let c = {create} in {add.replace('$w', 'c')}; c", each, add)


_MANY = " ".join(f"| L${{N}}_{index} of int * int" for index in range(110))
_OTHERWISE = " -> $do | _ -> ()"

_PLAIN = (
    Wrapper("$T * int", "$x, 0", "let $x, _ = $w in $do"),
    Wrapper("string * $T", '"", $x', "let $x = snd $w in $do"),
    Wrapper("$T option", "Some $x", "match $w with Some $x -> $do | None -> ()"),
    Wrapper("$T list", "[$x]", "List.iter (fun $x -> $do) $w"),
    Wrapper("($T, string) result", "Ok $x", "match $w with Ok $x" + _OTHERWISE),
    Wrapper("(int, $T) result", "Error $x", "Result.iter_error (fun $x -> $do) $w"),
    Wrapper("(int, $T) Either.t", "Either.Right $x", "match $w with Either.Right $x" + _OTHERWISE),
    Wrapper("$T Lazy.t", "lazy $x", "let $x = Lazy.force $w in $do"),
    Wrapper("$T lazy_t", "Lazy.from_fun (fun () -> $x)", "match $w with lazy $x -> $do"),
    Wrapper("$T Seq.t", "Seq.return $x", "Seq.iter (fun $x -> $do) $w"),
)
_FUNCTIONS = (
    Wrapper("unit -> $T", "fun () -> $x", "let $x = $w () in $do"),
    Wrapper("($T -> unit) -> unit", "fun k -> k $x", "$w (fun $x -> $do)"),
    Wrapper("f:(at:$T -> unit) -> unit", "fun ~f -> f ~at:$x", "$w ~f:(fun ~at:$x -> $do)"),
    Wrapper(
        "(?at:$T -> unit -> unit) -> unit",
        "fun (k : ?at:$T -> unit -> unit) -> k ~at:$x ()",
        "$w (fun ?at () -> match at with Some $x -> $do | None -> ())",
    ),
    Wrapper(
        "$T option ref -> unit",
        "fun r -> r := Some $x",
        "let r = ref None in $w r; match !r with Some $x" + _OTHERWISE,
    ),
)
_MUTABLE = (
    Wrapper("$T ref", "ref $x", "let $x = !$w in $do", "$w := $x"),
    Wrapper(
        "$T array",
        "[|$x|]",
        "Array.iter (fun $x -> $do) $w",
        "if Array.length $w > 0 then $w.(0) <- $x",
    ),
    _declared("{ mutable it$N : $A }", "{ it$N = $x }", "let $x = $w.it$N in $do", "$w.it$N <- $x"),
    _declared(
        "W$N of { mutable it : $A }",
        "W$N { it = $x }",
        "match $w with W$N { it = $x } -> $do",
        "match $w with W$N c -> c.it <- $x",
    ),
)
_CONTAINERS = (
    _filled("$T Queue.t", "Queue.create ()", "Queue.push $x $w", "Queue.iter (fun $x -> $do) $w"),
    _filled("$T Stack.t", "Stack.create ()", "Stack.push $x $w", "Stack.iter (fun $x -> $do) $w"),
    _filled(
        "(int, $T) Hashtbl.t",
        "Hashtbl.create 1",
        "Hashtbl.replace $w 0 $x",
        "Hashtbl.iter (fun _ $x -> $do) $w",
    ),
    Wrapper("$T Atomic.t", "Atomic.make $x", "let $x = Atomic.get $w in $do", "Atomic.set $w $x"),
    Wrapper(
        "$T Map$N.t",
        "Map$N.singleton 0 $x",
        "Map$N.iter (fun _ $x -> $do) $w",
        code="module Map$N = Map.Make (Int)",
        signature="module Map$N : Map.S with type key = int",
    ),
    Wrapper(
        "Set$N.t",
        "Set$N.singleton $x",
        "Set$N.iter (fun $x -> $do) $w",
        code="module Set$N = Set.Make (struct type t = $T let compare _ _ = 0 end)",
        signature="module Set$N : Set.S with type elt = $T",
    ),
)
_DECLARED = (
    _declared("{ it$N : $A; at$N : int }", "{ it$N = $x; at$N = 0 }", "let $x = $w.it$N in $do"),
    _declared("No$N | W$N of int * $A", "W$N (0, $x)", "match $w with W$N (_, $x)" + _OTHERWISE),
    _declared("$A", "$x", "let $x = $w in $do"),
    _declared("W$N of $A [@@unboxed]", "W$N $x", "match $w with W$N $x -> $do"),
    _declared("$A list", "[$x]", "match $w with $x :: _" + _OTHERWISE),
    _declared(
        "Leaf$N of $A | Up$N of $P w$N list",
        "Up$N [Leaf$N $x]",
        "match $w with Up$N (Leaf$N $x :: _) | Leaf$N $x" + _OTHERWISE,
    ),
    _declared(
        "{ run$N : ($A -> unit) -> unit }",
        "{ run$N = fun k -> k $x }",
        "$w.run$N (fun $x -> $do)",
    ),
)
_ROWS = (
    Wrapper("[ `Ok of $T | `No ]", "`Ok $x", "match $w with `Ok $x -> $do | `No -> ()"),
    _declared("[ `Ok of $A | `No of int ]", "`Ok $x", "match $w with `Ok $x" + _OTHERWISE),
    _declared(
        "[ `Leaf of $A | `Up of $P w$N ]",
        "`Up (`Leaf $x)",
        "match $w with `Up (`Leaf $x)" + _OTHERWISE,
    ),
)
_UNWIELDY = (
    Wrapper(
        "$T w$N",
        "Deep$N (Flat$N ($x, 0))",
        "match $w with Deep$N (Flat$N ($x, _)) | Flat$N $x" + _OTHERWISE,
        code="type 'a w$N = Flat$N of 'a | Deep$N of ('a * int) w$N",
    ),
    Wrapper(
        "$T w$N",
        "{ it$N = $x; up$N = None }",
        "let $x = $w.it$N in $do",
        code="type 'a w$N = { it$N : 'a; up$N : e$N option } and e$N = E$N of e$N w$N",
    ),
    _declared(f"W$N of $A {_MANY}", "W$N $x", "match $w with W$N $x" + _OTHERWISE),
)
_EXCEPTIONS = (
    Wrapper("exn", "E$N $x", "match $w with E$N $x" + _OTHERWISE, code="exception E$N of $T"),
    Wrapper(
        "unit -> unit",
        "fun () -> raise (E$N $x)",
        "try $w () with E$N $x -> $do",
        code="exception E$N of $T",
    ),
    Wrapper(
        "unit Lazy.t",
        "lazy (raise (E$N { it = $x }))",
        "match Lazy.force $w with () -> () | exception E$N { it = $x } -> $do",
        code="exception E$N of { it : $T }",
    ),
)
_HIDDEN = (
    _hidden("$A", "x", "w"),
    _hidden("$A * int", "x, 0", "fst w"),
    _hidden("{ it$N : $A }", "{ it$N = x }", "w.it$N"),
    _hidden("unit -> $A", "fun () -> x", "w ()"),
    _hidden("$A", "x", "w", "private", "let $x = ($w : $W :> $T) in $do"),
    _hidden(
        "W$N of $A", "W$N x", "match w with W$N x -> x", "private", "let ${Q}W$N $x = $w in $do"
    ),
)
_BEYOND_THE_CORE = (
    Wrapper("< get : $T >", "let it = $x in object method get = it end", "let $x = $w#get in $do"),
    Wrapper(
        "(module S$N)",
        "(module struct let it = $x end : S$N)",
        "let module U = (val $w : S$N) in let $x = U.it in $do",
        code="module type S$N = sig val it : $T end",
    ),
    _declared(
        "W$N : 'b * ('b -> $A) -> $P w$N",
        "W$N ($x, Fun.id)",
        "match $w with W$N (b, f) -> let $x = f b in $do",
    ),
    _declared(
        "{ run$N : 'r. ($A -> 'r) -> 'r }",
        "{ run$N = fun k -> k $x }",
        "$w.run$N (fun $x -> $do)",
    ),
)
# Any other wrapper may cost the type its invariant, and so mask a fault in the rest of the project.
_TRANSPARENT = (_PLAIN, _FUNCTIONS, _MUTABLE, _DECLARED)
_OTHERS = (_MUTABLE, _CONTAINERS, _DECLARED, _ROWS, _UNWIELDY, _EXCEPTIONS, _HIDDEN)
_OTHERS = (*_OTHERS * 2, _HIDDEN, _BEYOND_THE_CORE)


@dataclass(frozen=True)
class Nest:
    """A type, inside any number of wrappers. The program and its client share the code."""

    type: str
    wrapper: Wrapper | None = None
    inner: Nest | None = None
    variable: str = ""  # for what the wrapper holds

    def wrap(self, value: str) -> str:
        if not self.wrapper:
            return f"({value})"
        return f"({_fill(self.wrapper.wrap, x=self.inner.wrap(value))})"

    def each(self, source: str, action: str) -> str:
        """`action` has `$x` for the innermost value."""
        if not self.wrapper:
            return f"({_fill(action, x=source)})"
        do = self.inner.each(self.variable, action)
        return f"({_fill(self.wrapper.each, w=source, x=self.variable, do=do)})"

    def put(self, target: str, value: str) -> str:
        """Writes to the outermost part that is mutable, if there is one."""
        if not self.wrapper:
            return "()"
        if self.wrapper.put:
            return f"({_fill(self.wrapper.put, w=target, x=self.inner.wrap(value))})"
        do = self.inner.put(self.variable, value)
        return f"({_fill(self.wrapper.each, w=target, x=self.variable, do=do)})"

    def receive(self, source: str, action: str, value: str) -> str:
        """A client looks inside, now and later, and overwrites what it can with `value`."""
        if not self.wrapper:
            return f"({_fill(action, x=source)})"
        do = self.inner.receive(self.variable, action, value)
        look = _fill(self.wrapper.reveal or self.wrapper.each, w=source, x=self.variable, do=do)
        write = f"Client.later (fun () -> {self.put(source, value)}); " * bool(self.wrapper.put)
        return f"({write}Client.again (fun () -> {look}))"


class Nests:
    """Makes them, and collects their declarations."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.outer: list[Node] = []  # those that do not mention the innermost type
        self.inner: list[Node] = []
        self._others = draft.pick([0, 0, 1, 1, 1, 2])  # how many are yet to be made

    def around(self, type: str, depths: tuple[int, ...] = (0, 1, 1, 1, 1, 2, 2, 3)) -> Nest:
        nest = Nest(type)
        for _ in range(self._draft.pick(depths)):
            other = self._others > 0 and self._draft.chance(0.7)
            self._others -= other
            wrapper = self._draft.pick(self._draft.pick(_OTHERS if other else _TRANSPARENT))
            nest = self._wrapped(nest, wrapper, generic=not other or self._draft.chance(0.5))
        return nest

    def _wrapped(self, nest: Nest, wrapper: Wrapper, generic: bool) -> Nest:
        draft, number = self._draft, self._draft.name("")
        outside = draft.chance(0.6) and generic and "$T" not in wrapper.code
        home = f"Box{number}" if outside and wrapper.functions else ""
        names = {"N": number, "T": nest.type, "Q": home and f"{home}."}
        names |= {"P": "'a", "A": "'a"} if generic else {"P": "", "A": nest.type}
        names["W"] = f"{nest.type if generic else ''} {names['Q']}w{number}".strip()

        def fill(template: str) -> str:
            return _fill(template, **names).replace("  ", " ")

        items = [Item(fill(wrapper.code), fill(wrapper.signature or wrapper.code))]
        for name, type, body in (map(fill, each) for each in wrapper.functions):
            items.append(Item(f"let {name} : {type} = {body}", f"val {name} : {type}", name))
        if home:  # a value that nothing uses makes entries of them all
            items.append(Item(f"let id{number} = 0", f"val id{number} : int", f"id{number}"))
            self.outer.append(Module(home, tuple(items), Sealing.INLINE))
        elif wrapper.code:
            (self.outer if outside else self.inner).extend(items)
        parts = {part: fill(getattr(wrapper, part)) for part in ("wrap", "each", "put", "reveal")}
        return Nest(f"({fill(wrapper.type)})", replace(wrapper, **parts), nest, f"x{number}")


def _fill(template: str, **values: str) -> str:
    return Template(template).safe_substitute(values)
