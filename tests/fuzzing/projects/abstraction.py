"""Values whose safety rests on what a client cannot do to them, and the ways that they travel."""

from __future__ import annotations

from dataclasses import dataclass

from tests.fuzzing.projects.draft import Draft, declaration
from tests.fuzzing.projects.tree import Functor, Item, Module, Node, Sealing
from tests.fuzzing.projects.wrappers import Nests


@dataclass(frozen=True)
class Representation:
    """Templates over an int `n` and a value `$x`."""

    type: str
    make: str
    use: str  # which needs the invariant
    step: str  # another value
    forge: str  # any value, for a client that sees the definition
    update: str = ""  # in place; `k ()` is a callback
    spoil: str = ""  # what a client can do even if the type is private, to `$x` as a `type`


_INDEX = "{{[[0 ~ (n land 1) ~ (if 0 <= n && n < 3 then n else 2)]] ~ n ~ (n land 3) ~ (n mod 3)}}"
_POSITIVE = "{{[[1 ~ (max n 1) ~ (n land 7 + 1)]] ~ n ~ (max n 0) ~ (abs n)}}"
_ANY = "(Client.int ())"
_REPRESENTATIONS = (
    Representation("int", _INDEX, "[|1; 2; 3|].($x)", "{{($x + 1) mod 3 ~ $x + 1}}", _ANY),
    Representation("int", _POSITIVE, "100 / $x", "{{$x / 2 + 1 ~ $x / 2 ~ $x - 1}}", _ANY),
    Representation(
        "int list",
        "{{[ [[n ~ 1; n]] ] ~ (if n > 0 then [n] else [])}}",
        "[[List.hd $x ~ match $x with y :: _ -> y]]",
        "{{[[0 :: $x ~ List.rev $x]] ~ List.filter (fun y -> y > 0) $x}}",
        "[]",
    ),
    Representation(
        "string",
        "String.make {{(n land 3 + 1) ~ (n land 3)}} 'a'",
        "$x.[0]",
        "{{String.uppercase_ascii $x ~ String.sub $x 0 (String.length $x / 2)}}",
        '""',
    ),
    Representation(
        "int * int",
        "(n land 3, {{4 ~ 3}})",
        "assert (fst $x < snd $x)",
        "{{(0, snd $x) ~ (snd $x, fst $x)}}",
        f"({_ANY}, 0)",
    ),
    Representation(
        "{ size : int; data : int array }",
        "{ size = n land 3; data = Array.make {{[[3 ~ (n land 3)]] ~ 2 ~ (n land 1)}} 0 }",
        "if $x.size > 0 then $x.data.($x.size - 1) else 0",
        "{ $x with size = {{$x.size / 2 ~ $x.size + 1}} }",
        f"{{ size = {_ANY}; data = [||] }}",
    ),
    Representation(
        "Zero | Unit of int | Broken",
        f"if n = 2 then {{{{Zero ~ Broken}}}} else Unit {_POSITIVE}",
        "match $x with Zero -> 0 | Unit d -> 100 / d[[ | Broken -> assert false ~  ]]",
        "match $x with Unit _ -> Zero | _ -> Unit {{1 ~ 0}}",
        "Broken",
    ),
    Representation(
        "{ mutable at : int }",
        f"{{ at = {_INDEX} }}",
        "[|1; 2; 3|].($x.at)",
        "{ at = {{2 - $x.at ~ 3 - $x.at}} }",
        f"{{ at = {_ANY} }}",
        f"{{{{$x.at <- {_INDEX}; k () ~ $x.at <- 3; k (); $x.at <- 0}}}}",
    ),
    Representation(
        "int ref",
        f"ref {_POSITIVE}",
        "100 / !$x",
        "[[$x ~ ref !$x]]",
        f"ref {_ANY}",
        f"{{{{k (); $x := {_POSITIVE} ~ $x := 0; k (); $x := 1}}}}",
        "($x :> int ref) := 0",
    ),
    Representation(
        "int array",
        f"Array.make 2 {_POSITIVE}",
        "Array.iter (fun d -> ignore (100 / d)) $x",
        "[[$x ~ Array.copy $x]]",
        "[|0|]",
        f"k (); Array.fill $x 0 (Array.length $x) {_POSITIVE}",
        "let a = ($x :> int array) in Array.fill a 0 (Array.length a) 0",
    ),
    Representation(
        "{ cell : int ref }",
        f"{{ cell = ref {_POSITIVE} }}",
        "100 / !($x.cell)",
        "{ cell = $x.cell }",
        "{ cell = ref 0 }",
        f"$x.cell := {_POSITIVE}; k ()",
        "$x.cell := 0",
    ),
    Representation(
        "int -> int",
        f"fun n -> {_INDEX}",
        "let i = $x 7 in [|1; 2; 3|].(i)",
        "fun m -> {{2 - $x m ~ 1 + $x m}}",
        "fun _ -> Client.int ()",
    ),
)


def sealed(draft: Draft) -> list[Node]:
    """An abstract or private type with an invariant, and functions that pass its values about."""
    module = _Sealed(draft)
    items = [module.direct(), module.use()]
    items += [way(module) for way in (draft.pick(_WAYS_OUT), *draft.some(_WAYS, 0, 2))]
    nests = module.nests
    body = (module.definition, *nests.inner, *module.hidden, *items)
    if draft.chance(0.7) and draft.interface:
        return [*nests.outer, *body]
    sealing = draft.pick([Sealing.INLINE, Sealing.NAMED])
    flat = all(isinstance(node, Item) for node in body)
    functor = any_functor(draft) if draft.chance(0.15) and flat else None
    return [*nests.outer, Module(draft.name("Sealed"), body, sealing, functor)]


def any_functor(draft: Draft) -> Functor:
    """For a body that makes no use of the parameter."""
    parameters, arguments = draft.pick(
        [("(_ : sig end)", "(Int)"), ("(E : sig type t end)", "(Int)"), ("()", "()")]
    )
    by_file, by_client = draft.pick([(0, 1), (0, 2), (1, 1), (2, 1)])
    listed = draft.chance(0.5) or not by_file
    return Functor(parameters, (arguments,) * by_file, (arguments,) * by_client, listed)


class _Sealed:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._shape = shape = draft.pick(_REPRESENTATIONS)
        self._type, pool = draft.name("t"), draft.name("pool")
        self.nests = Nests(draft)
        self.hidden: list[Item] = []
        self._keep, self._draw = f"Client.keep {pool} $x", f"Client.draw {pool}"
        self._maker = ""
        private = draft.chance(0.25)
        shown = f" = private {shape.type}" if private and not shape.spoil else ""
        if draft.slips():
            shown = f" = {'private ' * bool(shape.spoil)}{shape.type}"
            if shape.spoil:
                spoil = f"let y : {self._type} = $x in {shape.spoil.replace('$x', 'y')}"
                self._keep = f"Client.later (fun () -> {spoil}); {self._keep}"
            else:
                self._draw = f"if Client.flip () then {shape.forge} else {self._draw}"
        self.definition = Item(f"type {self._type} = {shape.type}", f"type {self._type}{shown}")

    def direct(self) -> Item:
        if self._draft.chance(0.4):
            code = f"= let n = 1 in {self._made()}"
            item = self._value("first", code, self._type, f"let x = $f in {self._kept('x')}")
            self._maker = item.name
        else:
            action = f"let x = $f {_ANY} in {self._kept('x')}"
            item = self._value("make", f"n = {self._made()}", f"int -> {self._type}", action)
            self._maker = f"({item.name} 1)"
        return item

    def use(self) -> Item:
        code, type = f"(x : {self._type}) = {self._used('x')}", f"{self._type} -> unit"
        return self._value("use", code, type, f"$f ({self._draw})", f"$f {self._maker}")

    def give(self) -> Item:
        nest = self.nests.around(self._type)
        code = f"n : {nest.type} = {nest.wrap(self._made())}"
        action = f"let w = $f {_ANY} in {nest.receive('w', self._keep, self._draw)}"
        return self._value("give", code, f"int -> {nest.type}", action)

    def store(self) -> Item:
        """A value that is no function, and that the module may read or write again."""
        nest, name = self.nests.around(self._type), self._draft.name("stored")
        code = f"let {name} : {nest.type} = let n = 0 in {nest.wrap(self._made())}"
        action = nest.receive(name, self._keep, self._draw)
        self.hidden.append(Item(code, f"val {name} : {nest.type}", name, (action,)))
        body = nest.each(name, self._used("$x"))
        body = nest.put(name, self._made()) if self._draft.chance(0.5) else body
        return self._draft.function("touch", {"n": "int"}, body)

    def take(self) -> Item:
        nest = self.nests.around(self._type)
        code = f"(w : {nest.type}) = {nest.each('w', self._used('$x'))}"
        return self._value("take", code, f"{nest.type} -> unit", f"$f {nest.wrap(self._draw)}")

    def fill(self) -> Item:
        """Writes into what the client has passed."""
        nest = self.nests.around(self._type, (1, 2))
        code = f"(w : {nest.type}) (n : int) = {nest.put('w', self._made())}"
        look = nest.receive("w", self._keep, self._draw)
        action = f"let w = {nest.wrap(self._draw)} in $f w {_ANY}; {look}"
        return self._value("fill", code, f"{nest.type} -> int -> unit", action)

    def relay(self) -> Item:
        source, target = (self.nests.around(self._type, (0, 1, 1)) for _ in range(2))
        stepped = target.wrap(self._draft.text(self._shape.step, x="y"))
        body = source.each("w", f"let y : {self._type} = $x in pass {stepped}")
        code = f"(w : {source.type}) (pass : {target.type} -> unit) = {body}"
        callback = f"(fun w -> {target.receive('w', self._keep, self._draw)})"
        type = f"{source.type} -> ({target.type} -> unit) -> unit"
        return self._value("relay", code, type, f"$f {source.wrap(self._draw)} {callback}")

    def remember(self) -> Item:
        """Gives back the value of the last call, by way of hidden state."""
        nest, last = self.nests.around(self._type, (0, 1)), self._draft.name("last")
        self.hidden.append(Item(f"let {last} = ref (let n = 0 in {self._made()})", name=last))
        code = f"x : {nest.type} = let y = !{last} in {last} := x; {nest.wrap('y')}"
        action = f"let w = $f ({self._draw}) in {nest.receive('w', self._keep, self._draw)}"
        return self._value("swap", code, f"{self._type} -> {nest.type}", action)

    def update(self) -> Item:
        if not self._shape.update:
            return self.take()
        body = self._draft.text(self._shape.update, x="x")
        code = f"(x : {self._type}) (n : int) (k : unit -> unit) = {body}"
        type = f"{self._type} -> int -> (unit -> unit) -> unit"
        return self._value("update", code, type, f"$f ({self._draw}) {_ANY} Client.meddle")

    def visit(self) -> Module:
        """Hands a value to a functor's argument."""
        nest = self.nests.around(self._type, (0, 0, 1))
        run = self._draft.function("run", {"n": "int"}, f"V.see {nest.wrap(self._made())}")
        look = nest.receive("w", self._keep, self._draw)
        functor = Functor(
            f"(V : sig val see : {nest.type} -> unit end)",
            by_client=(f"(struct let see (w : {nest.type}) = {look} end)",),
        )
        return Module(self._draft.name("Visit"), (run,), functor=functor)

    def nested(self) -> Module:
        """Gives a value out of an inner module."""
        sealing = self._draft.pick(list(Sealing))
        give = self.give()
        return Module(self._draft.name("Sub"), (give,), sealing)

    def _made(self) -> str:
        return f"(({self._draft.text(self._shape.make)}) : {self._type})"

    def _used(self, value: str) -> str:
        use = self._draft.text(self._shape.use, x="y")
        return f"let y : {self._type} = {value} in ignore ({use})"

    def _kept(self, variable: str) -> str:
        return self._keep.replace("$x", variable)

    def _value(self, stem: str, code: str, type: str, action: str, sample: str = "") -> Item:
        name = self._draft.name(stem)
        action, sample = action.replace("$f", name), sample.replace("$f", name)
        return Item(f"let {name} {code}", f"val {name} : {type}", name, (action,), sample)


_WAYS_OUT = (*[_Sealed.give] * 9, _Sealed.store, _Sealed.relay, _Sealed.visit, _Sealed.nested)
_WAYS = (_Sealed.give, _Sealed.store, _Sealed.relay)
_WAYS += (_Sealed.take, _Sealed.fill, _Sealed.remember, _Sealed.update)

# A declaration, a type, a value, a copy of `$x`, a use of `$x`, and how a client spoils it.
_STATES = (
    ("", "int ref", "ref 1", "ref !$x", "100 / !$x", "$x := 0"),
    ("", "int array", "[|1; 2|]", "Array.copy $x", "100 / $x.(0)", "Array.fill $x 0 1 0"),
    ("", "int list ref", "ref [1]", "ref !$x", "List.hd !$x", "$x := []"),
    (
        "type state = { mutable at : int }",
        "state",
        "{ at = 0 }",
        "{ at = $x.at }",
        "[|1; 2|].($x.at)",
        "$x.at <- 2",
    ),
)


def shared_state(draft: Draft) -> list[Node]:
    """Hidden state, of which a client is handed a copy or else, by a slip, the original."""
    declared, type, initial, copy, use, spoil = draft.pick(_STATES)
    nests, state, name = Nests(draft), draft.name("state"), draft.name("lend")
    nest = nests.around(f"({type})")
    lent = nest.wrap(draft.text(f"{{{{{copy} ~ $x}}}}", x=state))
    look = nest.receive("w", f"Client.later (fun () -> {spoil})", initial)
    lend = Item(
        f"let {name} () : {nest.type} = {lent}",
        f"val {name} : unit -> {nest.type}",
        name,
        (f"let w = {name} () in {look}",),
    )
    body = (
        *nests.inner,
        Item(f"let {state} = {initial}", name=state),
        lend,
        draft.function("use", {}, f"ignore ({draft.text(use, x=state)})"),
    )
    outer = [*[declaration(declared)] * bool(declared), *nests.outer]
    if draft.chance(0.5) and draft.interface:
        return [*outer, *body]
    return [*outer, Module(draft.name("State"), body, Sealing.INLINE)]


# Operations on a positive `t` that have no code of the program's own, and what a client passes.
_PASSED_ON = (
    ("let $f = [[abs ~ Fun.id ~ succ ~ max 0 ~ Sys.opaque_identity]]", "int", _ANY),
    ("let $f = [[String.length ~ Hashtbl.hash]]", "string", '""'),
    ("let $f = [[pred ~ ( * ) 0 ~ Int.neg]]", "t", "(Client.draw $pool)"),
    ('external $f : int -> int = "[[%identity ~ %predint]]"', "int", _ANY),
    ("let $f = ref 0 |> Fun.const |> fun g () -> !(g ())", "unit", "()"),
    ("let $f, _ = abs, 0", "int", _ANY),
    ("include struct let $f = List.length end", "int list", "[]"),
)


def passed_on(draft: Draft) -> list[Node]:
    """By a slip, a value of the library becomes a way to make an abstract value."""
    code, parameter, argument = draft.pick(_PASSED_ON)
    names = {"f": draft.name("convert"), "pool": draft.name("pool")}
    one, use = draft.name("one"), draft.name("use")
    texts = [
        (
            "{{let $f _ = 2 ~ " + code + "}}",
            f"{parameter} -> t",
            f"Client.keep $pool ($f {argument})",
        ),
        (f"let {one} = 1", "t", f"Client.keep $pool {one}"),
        (f"let {use} x = ignore (100 / x)", "t -> unit", f"{use} (Client.draw $pool)"),
    ]
    items = [Item("type t = int", draft.pick(["type t", "type t = private int"]))]
    for name, (code, type, action) in zip((names["f"], one, use), texts, strict=True):
        actions = (draft.text(action, **names),)
        items.append(Item(draft.text(code, **names), f"val {name} : {type}", name, actions))
    if draft.chance(0.5) and draft.interface:
        return [*items]
    return [Module(draft.name("Sealed"), tuple(items), Sealing.INLINE)]


def instances(draft: Draft) -> list[Node]:
    """Two applications of a functor share an abstract type, but each has a table of its own."""
    make, use, pool = (draft.name(each) for each in ("make", "use", "pool"))
    size = draft.text(
        "{{[[3 ~ 8]] ~ 1 + Random.int 4 ~ (incr serial; min 9 (max 1 !serial))"
        " ~ if Random.bool () then 1 else 5}}"
    )
    index = draft.text("[[if 0 <= n && n < size then n else 0 ~ size - 1 ~ n land 255 mod size]]")
    items = (
        Item("type t = int", draft.pick(["type t", "type t = private int"])),
        Item(f"let size = {size}"),
        Item("let table = Array.make size 0"),
        Item(
            f"let {make} (n : int) = {index}",
            f"val {make} : int -> t",
            make,
            (f"Client.keep {pool} ({make} {_ANY})",),
        ),
        Item(
            f"let {use} i = ignore table.(i)",
            f"val {use} : t -> unit",
            use,
            (f"{use} (Client.draw {pool})",),
        ),
    )
    by_file, by_client = draft.pick([(0, 2), (2, 0), (1, 1)])
    functor = Functor("(E : sig type t end)", ("(Int)",) * by_file, ("(Int)",) * by_client)
    module = Module(draft.name("Table"), items, Sealing.INLINE, functor)
    return [*[Item("let serial = ref 0")] * ("serial" in size), module]


# The definition of `'a t`, and library values with their types and a client's call.
_BORROWED = (
    (
        "'a array",
        ("Array.length", "'a t -> int", "ignore ($f (Client.draw $pool))"),
        ("[[Array.copy ~ Fun.id]]", "'a t -> 'a t", "Client.keep $pool ($f (Client.draw $pool))"),
        (
            "{{fun n x -> Array.make (n land 3 + 1) x ~ Array.make}}",
            "int -> 'a -> 'a t",
            "Client.keep $pool ($f (Client.small ()) 0)",
        ),
        ("fun a -> a.(0)", "'a t -> 'a", "ignore ($f (Client.draw $pool))"),
    ),
    (
        "'a array array",
        ("Array.length", "'a t -> int", "ignore ($f (Client.draw $pool))"),
        (
            "{{fun n m x -> Array.make_matrix (n land 3) (m land 3) x ~ Array.make_matrix}}",
            "int -> int -> 'a -> 'a t",
            "Client.keep $pool ($f (Client.small ()) (Client.small ()) 0)",
        ),
    ),
    (
        "'a list",
        (
            "{{List.rev ~ List.tl}}",
            "'a t -> 'a t",
            "Client.keep $pool ($f (Client.draw $pool))",
        ),
        ("fun x -> [x]", "'a -> 'a t", "Client.keep $pool ($f 0)"),
        ("[[List.hd ~ fun l -> List.hd l]]", "'a t -> 'a", "ignore ($f (Client.draw $pool))"),
    ),
)


def borrowed(draft: Draft) -> list[Node]:
    """A parametric abstract type, some of whose operations are the library's own values."""
    definition, *values = draft.pick(_BORROWED)
    items, pool = [Item(f"type 'a t = {definition}", "type 'a t")], draft.name("pool")
    for code, type, action in values:
        name = draft.name("op")
        actions = (draft.text(action, f=name, pool=pool),)
        items.append(
            Item(f"let {name} = {draft.text(code)}", f"val {name} : {type}", name, actions)
        )
    if draft.chance(0.5) and draft.interface:
        return [*items]
    return [Module(draft.name("Sealed"), tuple(items), Sealing.INLINE)]
