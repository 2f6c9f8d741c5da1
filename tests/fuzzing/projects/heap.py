"""Programs whose safety depends on what mutable cells hold at each point of a run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tests.fuzzing.projects.draft import Draft
from tests.fuzzing.projects.entries import words
from tests.fuzzing.projects.tree import Item, Module, Node, Sealing


def heap(draft: Draft) -> list[Node]:
    kinds = (*[_invariant] * 4, _cells, _cells, _operands, _filled, _validated, _traversal)
    return draft.pick(kinds)(draft)


# Invariants between two cells


@dataclass(frozen=True)
class _Relation:
    """An invariant between the fields `x : int` and `y` of a record `s`."""

    type: str  # of `y`
    declared: str
    uses: str  # code that fails unless it holds
    initial: tuple[str, str]
    # Two writes that establish it from any state, given `0 <= m <= 3`. The first alone may not.
    writes: tuple[tuple[str, str], ...]
    step: str  # keeps it, though not between its writes


_RELATIONS = (
    _Relation(
        "int array",
        "0 <= s.x && s.x <= len s.y",
        "[[assert (s.x <= Array.length s.y) ~ (if s.x > 0 then ignore s.y.(s.x - 1))]]",
        ("2", "[|1; 2|]"),
        (("s.y <- Array.make m 0", "s.x <- m"), ("s.x <- m", "s.y <- Array.make (m + 1) 0")),
        "if m <= s.x then (if m < 2 then s.y <- Array.sub s.y 0 m; s.x <- {{m ~ s.x}})",
    ),
    _Relation(
        "int",
        "s.x < s.y",
        "assert (s.x < s.y)",
        ("1", "2"),
        (("s.x <- m", "s.y <- m + 1"), ("s.y <- m", "s.x <- m - 1")),
        "if s.y < 99 then (s.x <- s.x + m; s.y <- {{s.y ~ s.x - m}} + m)",
    ),
    _Relation(
        "int list",
        "s.x = len s.y",
        "[[assert (s.x = List.length s.y) ~ (if s.x > 0 then ignore (List.nth s.y (s.x - 1)))]]",
        ("1", "[0]"),
        (("s.y <- [m; m]", "s.x <- 2"), ("s.x <- m", "s.y <- List.init m abs")),
        "if s.x > 0 then (s.y <- List.tl s.y; if {{m < 4 ~ m < 3}} then s.x <- s.x - 1)",
    ),
)
# Library calls that may raise: where that is no failure, and where a handler must excuse it.
_RAISING = (
    'ignore [[(int_of_string (if n > 1 then "a" else "1")) ~ (List.find (fun i -> i = n) [0; 1] )'
    ' ~ (List.assoc n [0, 1] ) ~ (if n > 1 then failwith "" else 0)]]'
)
_FAILING = "ignore [[(Array.sub [|1|] 0 m) ~ (Array.make (1 - m) 0) ~ [|1; 2|].(m) ~ (1 / m)]]"
# `s` and `o` may be one record, and the callback `k` may call any entry or raise. `$ONE` and `$TWO`
# are the writes and `$USE` is the use, all on `s`; with `_O` they are on `o`.
_UPDATES = (
    "$STEP",
    "$ONE; (if n > 0 then ignore (n / 2) else {{() ~ raise Exit ~ k ()}}); $TWO",
    "$ONE; if n > 1 then $TWO else {{$TWO ~ ()}}",
    "(if n > 1 then $ONE else {{$ONE ~ ()}}); $TWO",
    "$ONE; (match m with 0 -> $TWO | 1 -> {{$TWO ~ $TWO_O}} | _ -> $TWO; k ())",
    "$ONE; for i = 0 to m do {{ignore (i, s.x) ~ if i = 1 then k () ~ $USE_O}} done; $TWO",
    "for _ = 0 to 1 do {{$USE; $ONE; $TWO ~ $USE; $ONE}} done; $TWO",
    "let i = ref 0 in while !i < m do $ONE; {{$TWO ~ if !i > 0 then $TWO}}; incr i done",
    "let rec go i = if i > 0 then go (i - 1) else {{$TWO ~ ()}} in $ONE; go m",
    "$ONE; {{ignore ($peek o) ~ $audit o ~ $audit s}}; $TWO",
    "$ONE; $finish {{s ~ o}} m",
    "$start {{s ~ o}} m; $TWO",
    "$start s m; {{ignore ($peek o) ~ $reset o ~ k () ~ $audit o}}; $finish s m",
    "{{$reset o; $ONE ~ $ONE; $reset o}}; $TWO",
    "$ONE; {{$reset s ~ $reset o}}",
    "$ONE; (try if n > 1 then raise Exit with {{Exit ~ Not_found}} -> ()); $TWO",
    "try $ONE; (if n > 1 then raise Exit); $TWO with Exit -> {{$TWO ~ () ~ $USE; $TWO}}",
    "try $ONE; $FAILING; $TWO with _ -> {{$TWO ~ ()}}",
    "try {{$FAILING; $ONE ~ $ONE; $FAILING}}; $TWO with _ -> ()",
    "{{$RAISING; $ONE ~ $ONE; $RAISING}}; $TWO",
    "$ONE; (match $RAISING with () -> $TWO | exception e -> {{$TWO ~ ()}}; raise e)",
    "let g () = $RAISING in {{g (); $ONE ~ $ONE; g ()}}; $TWO",
    "{{k (); $ONE ~ $ONE; k () ~ $ONE; (try k () with _ -> ())}}; $TWO",
    "$ONE; List.iter (fun o -> {{ignore o.x ~ k () ~ $USE_O}}) [s; o]; $TWO",
    "let g = [[(fun () -> $USE) ~ (let l = lazy ($USE) in fun () -> Lazy.force l)]] in"
    " {{g (); $ONE ~ $ONE; g ()}}; $TWO",
    "let r = ref s in $ONE; {{() ~ r := o}}; let o = !r in $TWO_O",
    "$ONE; (if {{s != o ~ n > 0}} then $USE_O); $TWO",
    "$ONE; $ONE_O; $TWO; {{$TWO_O ~ ()}}",
    "let x = o.x and y = o.y in s.x <- x; s.y <- {{y ~ s.y}}",
    "let x = s.x and y = s.y in s.x <- o.x; s.y <- o.y; o.x <- x; o.y <- {{y ~ s.y}}",
    "{{let x = o.x and y = o.y in $ONE; ~ $ONE; let x = o.x and y = o.y in}} $TWO;"
    " o.x <- x; o.y <- y",
    "let x = s.x in {{ignore ($peek o) ~ k () ~ $reset o}}; s.x <- x",
    "$both s o m",
)
_HELPERS = {
    "peek": "(s : $t) = s.x",
    "audit": "(s : $t) = $USE",
    "start": "(s : $t) m = $ONE",
    "finish": "(s : $t) m = $TWO",
    "reset": "(s : $t) = $RESET",
    "both": "(s : $t) (o : $t) m = {{$ONE; $TWO; $USE_O ~ $ONE; $USE_O; $TWO}}",
}


def _invariant(draft: Draft) -> list[Node]:
    """Two cells with an invariant, and entries that break and restore it.

    They are the fields of a record that declares it, of an abstract one, or of two hidden ones;
    or else they are two hidden refs.
    """
    home = draft.pick(["declared", "declared", "abstract", "hidden", "refs"])
    relation = draft.pick(_RELATIONS)
    names = {stem: draft.name(stem) for stem in ("t", "x", "y", "pool", "one", "two", *_HELPERS)}
    (one, two), (x, y) = draft.pick(relation.writes), relation.initial
    macros = {"ONE": one, "TWO": two, "USE": relation.uses}
    macros |= {f"{name}_O": re.sub(r"\bs\.", "o.", code) for name, code in macros.items()}
    macros |= {"STEP": relation.step, "RESET": f"s.x <- {x}; s.y <- {y}"}
    macros |= {"RAISING": _RAISING, "FAILING": _FAILING}

    def text(template: str) -> str:
        template = re.sub(r"\$([A-Z_]+)", lambda found: f"({macros[found[1]]})", template)
        if home == "refs":
            template = re.sub(r"\b[so]\.([xy]) <-", r"$\1 :=", template)
            template = re.sub(r"\b[so]\.([xy])\b", r"!$\1", template)
        return draft.text(re.sub(r"\b([so])\.([xy])\b", r"\1.$\2", template), **names)

    new = f"{{ $x = {x}; $y = {y} }}"
    record = f"type $t = {{ mutable $x : int; mutable $y : {relation.type} }}"
    if home == "declared":
        record += f"\n(*@ invariant $t(s) : {relation.declared} *)"
    items = [Item(text("type $t = unit" if home == "refs" else record), text("type $t"))]
    if home in ("declared", "abstract"):
        keep = text("Client.keep $pool ($f ())")
        items.append(_entry(draft, "make", text(f"() = {new}"), text("unit -> $t"), keep))
        head, types, start = "(s : $t) (o : $t)", "$t -> $t", ""
        arguments = "(Client.draw $pool) (Client.draw $pool)"
    else:
        state = {"x": f"ref {x}", "y": f"ref {y}"} if home == "refs" else {"one": new, "two": new}
        items += [Item(text(f"let ${k} = {code}"), name=names[k]) for k, code in state.items()]
        head, types, arguments = "s o", "bool -> bool", "(Client.flip ()) (Client.flip ())"
        start = "let s = if s then $one else $two and o = if o then $one else $two in\n  "
        if home == "refs":
            head, types, arguments, start = (
                "() ()",
                "unit -> unit",
                "() ()",
                "let s, o = (), () in ",
            )

    def entry(stem: str, body: str) -> Item:
        code = (
            f"{head} (n : int) (k : unit -> unit) : unit =\n  {start}let m = n land 3 in\n  {body}"
        )
        type = text(f"{types} -> int -> (unit -> unit) -> unit")
        action = text(f"$f {arguments} (Client.int ()) Client.meddle")
        return _entry(draft, stem, text(code), type, action)

    updates = draft.some(_UPDATES, 1, 2)
    entries = [entry("update", each) for each in updates]
    entries += [entry("move", "$ONE; $TWO"), entry("check", "$USE; $USE_O")]
    used = words(" ".join(each.code for each in entries))
    for stem, code in _HELPERS.items():
        if names[stem] in used:
            items.append(Item(text(f"let ${stem} {code}"), name=names[stem]))
    if home == "abstract" and not draft.interface:
        return [Module(draft.name("Sealed"), (*items, *entries), Sealing.INLINE)]
    return [*items, *entries]


def _entry(draft: Draft, stem: str, code: str, type: str, action: str) -> Item:
    """Makes a function that the client calls by `action`, in which `$f` is its name."""
    name = draft.name(stem)
    return Item(f"let {name} {code}", f"val {name} : {type}", name, (action.replace("$f", name),))


def _program(draft: Draft, helper: str, body: str, before: Sequence[Item] = ()) -> list[Node]:
    """Makes an entry over `a`, `n` and a callback `k` that may overwrite `a`.

    The helper, which is called `$h`, is defined inside the entry or before it.
    """
    name = draft.name("helper")
    helper, body = (each.replace("$h", name) for each in (helper, body))
    if helper and draft.chance(0.5):
        helper, body = "", f"{helper} in\n  {body}"
    code = f"(a : int array) (n : int) (k : unit -> unit) : unit =\n  {body}"
    type = "int array -> int -> (unit -> unit) -> unit"
    action = "let a = Client.digits () in $f a (Client.int ()) (Client.overwrite a)"
    helpers = [Item(helper, name=name)] if helper else []
    return [*before, *helpers, _entry(draft, "run", code, type, action)]


# Cells before and after a call

# A helper and its caller. The cells `c` and `d` are distinct, and start at 0.
_CONTRACTS = (
    (
        "let $h a c = let x = a.(!c) in c := !c + 1; x",
        "while !c {{< ~ <=}} Array.length a do ignore ($h a c) done",
    ),
    (
        "let $h c = c := !c + {{1 ~ 2}}",
        "if Array.length a > 1 then ($h c; {{() ~ $h c ~ k ()}}; ignore a.(!c))",
    ),
    (
        "let $h c n = if n > {{0 ~ -1}} then c := n else {{c := 1 ~ ()}}",
        "$h c n; d := 0; ignore (100 / !c)",
    ),
    (
        "let $h c d = c := 1; d := 0; ignore (100 / !c)",
        "$h c {{d ~ c ~ (if n > 1 then c else d)}}",
    ),
    (
        "let $h c d = let x = !c in c := !d; d := {{x ~ !c}}",
        "c := 1; $h c d; assert (!c < !d)",
    ),
    (
        "let rec $h a c = if !c < Array.length a && a.(!c) > 0 then (c := !c + {{1 ~ 2}}; $h a c)",
        "$h a c; ignore (Array.sub a 0 !c)",
    ),
    (
        "let rec $h c i = if i > 0 then (c := !c + 1; $h c (i - 1); {{c := !c - 1 ~ ()}})",
        "$h c (n land 3); assert (!c = 0)",
    ),
    (
        "let $h c n = c := 0; (if n > 1 then raise Exit); c := 1",
        "(try $h c n with Exit -> {{c := 2 ~ ()}}); ignore (100 / !c)",
    ),
    (
        "let $h c n = {{(if n > 1 then raise Exit); c := 0 ~ c := 0; (if n > 1 then raise Exit)}}",
        "c := 1; try $h c n with Exit -> ignore (100 / !c)",
    ),
    (
        "let $h c f = c := 1; f (); ignore (100 / !c)",
        "$h c {{(fun () -> d := 0) ~ (fun () -> c := 0) ~ k}}",
    ),
    (
        "let $h c = ignore (100 / !c)",
        "c := 1; let g () = $h c in {{g (); c := 0 ~ c := 0; g () ~ g (); c := 0; g ()}}",
    ),
    (
        "let $h c () = ignore (100 / !c)",
        "c := 1; let g = $h c in {{d ~ c}} := 0; g ()",
    ),
    (
        "let $h a c = !c {{< ~ <=}} Array.length a",
        "c := n land 3; if $h a c then ({{d := !c + 1 ~ c := !c + 1}}; ignore a.(!c))",
    ),
    (
        "let $h c = let x = !c in c := x + 1; {{x ~ !c}}",
        "for _ = 1 to Array.length a do ignore a.($h c) done",
    ),
)
# OCaml leaves open whether `$L` or `$R` is evaluated first.
_UNORDERED = (
    "ignore ($L + $R)",
    "ignore ($L, $R)",
    "ignore [ $L; $R ]",
    "ignore [| $L; $R |]",
    "ignore (max $L $R)",
    "ignore ($L < $R)",
    "let x = $L and y = $R in ignore (x, y)",
    "(ignore $L; ignore) $R",
    "(Array.make 2 $L).($R land 1) <- 0",
)
# A helper, and two operands that are safe in either order, and leave `c` positive.
_OPERANDS = (
    ("", "(c := {{2 ~ 0}}; 1)", "(100 / !c)"),
    ("", "({{d ~ c}} := 0; 1)", "(c := 1; 1)"),
    ("let $h c = c := {{2 ~ 0}}; 1", "($h c)", "(100 / !c)"),
    ("let $h c = 100 / !c", "(c := 0; {{c := 1 ~ ()}}; 1)", "($h c)"),
    ("let $h c = c := !c + 1; !c", "($h c)", "(assert (!c {{<= 2 ~ = 1 ~ = 2}}); 1)"),
    ("", "(try c := 0; raise Exit with Exit -> {{c := 1 ~ ()}}; 1)", "(c := !c + 1; 1)"),
)


def _cells(draft: Draft) -> list[Node]:
    return _with_cells(draft, *draft.pick(_CONTRACTS))


def _operands(draft: Draft) -> list[Node]:
    helper, *operands = draft.pick(_OPERANDS)
    left, right = operands[:: draft.pick([1, -1])]
    both = draft.pick(_UNORDERED).replace("$L", left).replace("$R", right)
    return _with_cells(draft, helper, f"c := 1; ({both}); ignore (100 / !c)")


def _with_cells(draft: Draft, helper: str, body: str) -> list[Node]:
    """Makes `c` and `d` refs or records, local or global. A callback can change a global one."""
    before, new, field = [], "ref 0", draft.name("at")
    helper, body = draft.text(helper), draft.text(body)
    if is_record := draft.chance(0.4):
        before.append(Item(f"type {draft.name('cell')} = {{ mutable {field} : int }}"))
        new = f"{{ {field} = 0 }}"
    start = f"let c = {new} and d = {new} in"
    if draft.chance(0.4):
        c, d = draft.name("first"), draft.name("second")
        before += [Item(f"let {name} = {new}", name=name) for name in (c, d)]
        start = f"let c = {c} and d = {d} in c := 0; d := 0;"
    codes = [helper, f"{start}\n  {body}"]
    if is_record:
        codes = [re.sub(r"!([cd])\b", rf"\1.{field}", code) for code in codes]
        codes = [re.sub(r"\b([cd]) :=", rf"\1.{field} <-", code) for code in codes]
    return _program(draft, *codes, before)


# Segments of arrays

_FIRST, _END = "{{0 ~ 1}}", "{{Array.length a ~ (Array.length a - 1)}}"
# A helper, and a loop that runs `$BODY` for each index `i` of `a`.
_LOOPS = (
    ("", f"for i = {_FIRST} to {_END} - 1 do $BODY done"),
    ("", f"for i = {_END} - 1 downto {_FIRST} do $BODY done"),
    (
        "",
        f"let j = ref {_FIRST} in"
        f" while !j < {_END} do let i = !j in $BODY; j := i + {{{{1 ~ 2}}}} done",
    ),
    ("", f"let j = ref ({_END}) in while !j > {_FIRST} do decr j; let i = !j in $BODY done"),
    ("", f"let rec go i = if i < {_END} then ($BODY; go (i + {{{{1 ~ 2}}}})) in go {_FIRST}"),
    ("", f"let rec go i = if i >= {_FIRST} then (go (i - 1); $BODY) in go ({_END} - 1)"),
    ("", "Array.iteri (fun i _ -> if i >= {{0 ~ 1}} then $BODY) a"),
    (f"let $h a f = for i = {_FIRST} to {_END} - 1 do f i done", "$h a (fun i -> $BODY)"),
    (f"let $h a n = for i = {_FIRST} to {_END} - 1 do $BODY done", "$h a n"),
    (f"let rec $h a n i = if i < {_END} then ($BODY; $h a n (i + 1))", f"$h a n {_FIRST}"),
    (
        "",
        "try for i = 0 to Array.length a - 1 do $BODY; if i = {{Array.length a ~ 0}}"
        " then raise Not_found done with Not_found -> ()",
    ),
)
_FILLS = (
    "a.(i) <- [[1 ~ i + 1 ~ max n 1]]",
    "a.(i) <- {{i + 1 ~ i}}",
    "a.({{i ~ i / 2 ~ 0}}) <- 1",
    "if n > 0 then a.(i) <- n else {{a.(i) <- 1 ~ ()}}",
    "a.(i) <- 1; a.(0) <- {{1 ~ 0}}",
    "a.({{i ~ 0 ~ Array.length a - 1 - i}}) <- 0; a.(i) <- 1",
    "let b = {{Array.copy a ~ a}} in a.(i) <- 1; b.(i / 2) <- 0",
)
_TESTS = (
    "if a.(i) {{<= ~ <}} 0 then raise Exit",
    'if a.({{i ~ 0 ~ i / 2}}) < 1 then failwith ""',
    "if a.(i) <= 0 then {{a.(i) <- 1 ~ a.(0) <- 1 ~ ()}}",
    "(if a.(i) <= 0 then raise Exit); a.(i / 2) <- {{1 ~ 0}}",
    "if a.(i) <= 0 {{ ~ && n > 0}} then raise Exit",
)
# What happens between the loop and the use.
_AFTERWARDS = (
    "()",
    "let b = {{Array.copy a ~ a}} in if Array.length b > 0 then b.(0) <- 0",
    "let r = ref {{[|1|] ~ a}} in Array.fill !r 0 (Array.length !r) 0",
    "if 0 <= n && n < Array.length a then a.(n) <- {{n + 1 ~ n}}",
    "{{ignore k ~ k ()}}",
)
_DIVISIONS = (
    "[[Array.iter (fun x -> ignore (100 / x)) a"
    " ~ for i = 0 to Array.length a - 1 do ignore (100 / a.(i)) done"
    " ~ if 0 <= n && n < Array.length a then ignore (100 / a.(n))]]"
)


def _filled(draft: Draft) -> list[Node]:
    return _segment(draft, "let a = Array.make (n land 3 + 1) 0 in let n = n / 4 in", _FILLS)


def _validated(draft: Draft) -> list[Node]:
    return _segment(draft, "[[let a = Array.copy a in ~  ]]", _TESTS)


def _segment(draft: Draft, start: str, bodies: Sequence[str]) -> list[Node]:
    """Makes a loop that leaves every element positive, and then divides by them."""
    body = f"({draft.pick(bodies)})"
    helper, loop = (each.replace("$BODY", body) for each in draft.pick(_LOOPS))
    code = f"{start}\n  ({loop});\n  ({draft.pick(_AFTERWARDS)});\n  {_DIVISIONS}"
    return _program(draft, draft.text(helper), draft.text(code))


# The program's own traversals

_ALL = "if $h (fun x -> x {{> ~ >=}} 0) $v then $USE"
_NONE = "if not ($h (fun x -> x {{<= ~ <}} 0) $v) then $USE"
_EACH = "$h (fun x -> if x {{<= ~ <}} 0 then raise Exit) $v; $USE"
# A traversal, whether it takes the list `l` or the array `a`, and how it is used to validate that.
_TRAVERSALS = (
    ("let rec $h p = function [] -> true | x :: t -> p x {{&& ~ ||}} $h p t", "l", _ALL),
    (
        "let rec $h p = function [] -> true | [x] -> {{p x ~ true}} | x :: t -> p x && $h p t",
        "l",
        _ALL,
    ),
    ("let $h p l = List.fold_left (fun ok x -> {{ok && p x ~ p x ~ ok || p x}}) true l", "l", _ALL),
    ("let rec $h p = function [] -> false | x :: t -> p x || {{$h p t ~ false}}", "l", _NONE),
    (
        "let rec $h f = function [] -> () | x :: t -> f x; {{$h f t ~ if x > 1 then $h f t}}",
        "l",
        _EACH,
    ),
    (
        "let rec $h f = function [] -> () | x :: t -> {{f x ~ (try f x with _ -> ())}}; $h f t",
        "l",
        _EACH,
    ),
    (
        f"let $h p a = let rec go i = i >= {_END} || (p a.(i) && go (i + {{{{1 ~ 2}}}}))"
        f" in go {_FIRST}",
        "a",
        _ALL,
    ),
    (
        f"let $h p a = let ok = ref true in for i = {_FIRST} to {_END} - 1 do"
        " {{if not (p a.(i)) then ok := false ~ ok := p a.(i)}} done; !ok",
        "a",
        _ALL,
    ),
    (
        f"let $h p a = let i = ref {_FIRST} in"
        f" while !i < Array.length a && not (p a.(!i)) do incr i done; !i < {_END}",
        "a",
        _NONE,
    ),
    (f"let $h f a = for i = {_FIRST} to {_END} - 1 do f a.({{{{i ~ 0}}}}) done", "a", _EACH),
    (
        "let $h p a = Array.for_all p a",
        "a",
        "if $h (fun x -> {{ignore k ~ k () ~ a.(0) <- 0}}; x > 0) a then $USE",
    ),
)


def _traversal(draft: Draft) -> list[Node]:
    helper, value, test = draft.pick(_TRAVERSALS)
    use = _DIVISIONS if value == "a" else "List.iter (fun x -> ignore (100 / x)) l"
    code = "let l = Array.to_list a in " * (value == "l") + test.replace("$USE", f"({use})")
    return _program(draft, draft.text(helper), draft.text(code, v=value))
