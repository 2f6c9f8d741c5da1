"""Single functions around operations that are easy to get wrong: arithmetic that wraps, handlers,
patterns with effects, primitives, formats and the corners of the library."""

from __future__ import annotations

from tests.fuzzing.projects.draft import BIGSTRING, Draft, declaration
from tests.fuzzing.projects.tree import Item, Node

# Parameters, and a loop that leaves in `h` what `$step` makes of each `h` and `x`.
_LOOPS = (
    ({"s": "string"}, "String.iter (fun c -> let h = !r and x = Char.code c in r := $step) s"),
    (
        {"s": "string"},
        "for i = 0 to String.length s - 1 do let h = !r and x = Char.code s.[i] in r := $step done",
    ),
    ({"l": "int list"}, "r := List.fold_left (fun h x -> if x < 0 then h else $step) !r l"),
    ({"a": "int array"}, "Array.iter (fun x -> let h = !r in if x >= 0 then r := $step) a"),
    (
        {"l": "string list"},
        "r := List.fold_left (fun h s -> let x = String.length s in $step) !r l",
    ),
    ({"n": "int"}, "for x = 1 to n do let h = !r in r := $step done"),
    (
        {"n": "int"},
        "let rec go h x = if x <= 0 then h else go ($step) (x - 1) in r := go !r (n land 127)",
    ),
    (
        {"n": "int"},
        "let i = ref 0 in while !i < n do let h = !r and x = !i in r := $step; incr i done",
    ),
    ({"x": "int"}, "let h = !r in if x >= 0 then r := $step"),
    ({"x": "int", "y": "int"}, "if x >= 0 && y >= 0 then (let h = y in r := $step)"),
    (
        {},
        "[[let x = read_int () and h = read_int () in ~ "
        'let x, h = Scanf.scanf " %d %d" (fun a b -> a, b) in]]'
        " if x >= 0 && h >= 0 then r := $step",
    ),
    (
        {},
        "String.iter (fun c -> let h = !r and x = Char.code c in r := $step)"
        " [[(read_line ()) ~ (input_line stdin)]]",
    ),
)
_GROWTH = (
    "[[h * [[2 ~ 31 ~ 65599]] + x ~ h * 31 + x ~ h + x ~ h + h + 1 ~ (h lsl 5) + h + x"
    " ~ h + x ~ h * x + 1 ~ h * h + 2 ~ h + x * x ~ h + h / 2 + x ~ h + max h x ~ h - (0 - x)]]"
)
_BOUNDED = (
    "[[($grown) land [[0xffff ~ max_int]] ~ max 0 ($grown) ~ h land 255 + 1 ~ h land 255 + x land 7"
    " ~ max h x]]"
)
_NATURAL_USES = (
    "[[[|1; 2; 3; 4; 5; 6; 7|].(h mod 7) ~ assert (h >= 0) ~ if h < 3 then [|1; 2; 3|].(h) else 0"
    " ~ Bytes.create (min h 9) ~ Char.chr (h mod 251)]]"
)


def growth(draft: Draft) -> list[Node]:
    """A number that only grows, unless it wraps. It is local, or lasts from call to call."""
    parameters, loop = draft.pick(_LOOPS)
    grown = draft.text(_GROWTH)
    right = (
        "h + [[1 ~ 2 ~ x land 255]]" if draft.chance(0.35) and len(parameters) == 1 else _BOUNDED
    )
    step = draft.text(f"{{{{{right} ~ $grown ~ $grown ~ abs ($grown)}}}}", grown=grown)
    loop, use = draft.text(loop, step=step), f"let h = !r in ignore ({draft.text(_NATURAL_USES)})"
    if draft.chance(0.65):
        return [draft.function("hash", parameters, f"let r = ref 1 in ({loop});\n  {use}")]
    state = draft.name("total")
    return [
        Item(f"let {state} = ref 1", name=state),
        draft.function("add", parameters, f"let r = {state} in {loop}"),
        draft.function("use", {}, f"let r = {state} in {use}"),
    ]


# What may fail, a pattern that takes all its failures, and patterns that may not.
_RISKS = (
    ("a.(i)", "Invalid_argument _", 'Invalid_argument "a" ~ Failure _ ~ Not_found'),
    ("100 / i", "Division_by_zero", "Invalid_argument _ ~ Exit"),
    ("(assert (i > 0); i)", "Assert_failure _", "Assert_failure (_, 0, _) ~ Failure _"),
    ("List.hd (Array.to_list a)", "Failure _", 'Not_found ~ Invalid_argument _ ~ Failure "tl"'),
    ("Char.code (Char.chr i)", "Invalid_argument _", "Failure _"),
    ("(match i with 0 -> 1 | 1 -> 0)", "Match_failure _", "Not_found"),
)
_UNEXCUSED = "(*? Client.unexcused (); *)"
_SEQUENCES = (
    '[[print_string ""; $risk ~ ignore ($risk); 0 ~ (for _ = 0 to 1 do ignore ($risk) done; 0)'
    " ~ let r = ref 0 in while !r < 2 do incr r; ignore ($risk) done; !r]]"
)
_FATAL = (
    '[[exit 2 ~ prerr_string ""; exit 1 ~ failwith "bad" ~ raise Exit ~ give_up ()'
    " ~ if i > 9 then exit 1 else raise Not_found]]"
)
_RAISED_AGAIN = (
    "[[raise e ~ raise_notrace e ~ Printexc.raise_with_backtrace e (Printexc.get_raw_backtrace ())"
    " ~ if i <= 3 then raise e else 0 ~ (fun x -> raise x) e]]"
)


def handlers(draft: Draft) -> list[Node]:
    """A failure that a handler excuses. An arm tells the oracle if the rules say it does not."""
    risk, exact, others = draft.pick(_RISKS)
    takes = f"[[{exact} ~ _ ~ (Exit | {exact})]]"
    names = f"[[e ~ ({exact} as e) ~ ((Not_found | {exact}) as e)]]"
    body, arms = "[[$risk ~ 1 + $risk ~ if i < 9 then $risk else 0]]", []
    if draft.chance(0.3):
        arms.append("[[Not_found -> 1 ~ (Exit as e) -> raise e ~ _ when i = 2 -> 1]]")
    if draft.chance(0.35):
        slipped = draft.slips()
        body = _SEQUENCES if slipped else body
        arms.append(f"{takes} -> ({_UNEXCUSED * slipped} {_FATAL})")
    else:
        body = f"[[{body} ~ {_SEQUENCES}]]"
        if draft.slips():
            arms.append(f"{names}[[ when i <> 2 ~   ~  ]] -> ({_UNEXCUSED} {_RAISED_AGAIN})")
        arms.append(f"{{{{{takes} ~ [[{others}]] ~ {takes} when i > 5}}}} -> 0")
    arms = [draft.text(arm) for arm in arms]
    body = draft.text(body, risk=risk)
    if draft.chance(0.25):
        caught = "".join(f"\n  | exception {arm}" for arm in arms)
        code = draft.text("match {{$body with n -> n ~ 0 with _ -> ($body)}}", body=body) + caught
    else:
        caught = "".join(f"\n  | {arm}" for arm in arms)
        delayed = "(try let f () = $body in f with _ -> fun () -> 0) ()"
        delayed += " ~ Lazy.force (try lazy ($body) with _ -> lazy 0)"
        code = f"try {body} with{caught}"
        code = draft.text(f"{{{{$code ~ {delayed}}}}}", code=code, body=body)
    code = draft.text("[[$code ~ $code ~ try ($code) with Not_found -> 0]]", code=code)
    give_up = [Item("let give_up () = exit 3")] * ("give_up" in code)
    return [*give_up, draft.function("guarded", {"a": "int array", "i": "int"}, f"ignore ({code})")]


# A declaration, a value of two ints and a suspension, a pattern, and a write to both ints.
_SCRUTINEES = (
    (
        "type pair = { mutable a : int; z : bool Lazy.t; mutable b : int }",
        "{ a = $a; z = $z; b = $b }",
        "{ a = $a; z = $z; b = $b }",
        "$r.a <- $v; $r.b <- $v",
    ),
    (
        "",
        "(ref $a, $z, ref $b)",
        "({ contents = $a }, $z, { contents = $b })",
        "let p, _, q = $r in p := $v; q := $v",
    ),
    (
        "",
        "($z, [|$a; $b|])",
        "($z, [|$a; $b|])",
        "Array.fill (snd $r) 0 (Array.length (snd $r)) $v",
    ),
    (
        "type pair = P of { mutable a : int; z : bool Lazy.t; mutable b : int }",
        "P { a = $a; z = $z; b = $b }",
        "P { a = $a; z = $z; b = $b }",
        "let P p = $r in p.a <- $v; p.b <- $v",
    ),
)


def matches(draft: Draft) -> list[Node]:
    """A guard or a `lazy` pattern writes, by a slip, to the value that is being matched."""
    declared, value, pattern, write = draft.pick(_SCRUTINEES)
    by_lazy, equal = draft.chance(0.35), draft.chance(0.5)
    effect = draft.text(write, r="r", v=draft.pick(["0", "0", "5"]))
    effect = draft.text("{{[[ignore r ~ incr count]] ~ $effect}}", effect=effect)
    effect = draft.pick([effect, effect, "!hook ()"]), effect

    def arm(a: str, b: str, z: str = "_") -> str:
        return draft.text(pattern, a=draft.text(a), b=draft.text(b), z=z)

    arms = [f"{arm('0', '_')} -> ()", *[f"{arm('_', '0')} -> ()"] * draft.chance(0.5)]
    if by_lazy:
        arms.append(f"{arm('[[_ ~ 1]]', '[[_ ~ 1]]', 'lazy true')} -> ()")
    else:
        arms.append(f"{arm('[[_ ~ 1]]', '[[_ ~ 1]]')} when ({effect[0]}; false) -> ()")
    claim = "[[assert (a = b) ~ [|7|].(b - a)]]" if equal else "[[100 / a ~ assert (a <> 0)]]"
    arms.append(f"{arm('a', 'b')} -> ignore ({draft.text(claim)})")
    arms += ["_ -> ()"] * ("[|" in pattern)
    start = draft.pick(["1", "(n land 1)"])
    lines = ["let count = ref 0 and hook = ref (fun () -> ()) in"]
    suspended = "lazy (!hook (); false)" if by_lazy else "lazy false"
    lines.append(f"let r = {draft.text(value, a=start, b=start, z=suspended)} in")
    if by_lazy or effect[0] != effect[1]:
        lines.append(f"hook := (fun () -> {effect[1]});")
    body = "\n  ".join([*lines, "match r with", *[f"| {each}" for each in arms]])
    return [*[declaration(declared)] * bool(declared), draft.function("sort", {"n": "int"}, body)]


_WORDS = {"16": ("int", "0"), "32": ("int32", "0l"), "64": ("int64", "0L")}
_BUFFERS = {
    "string": ("string", "String.length"),
    "bytes": ("bytes", "Bytes.length"),
    "bigstring": (BIGSTRING, "Bigarray.Array1.dim"),
}


def primitives(draft: Draft) -> list[Node]:
    """An `external` for one of the compiler's accesses, behind a test of the bounds."""
    writes, checked = draft.chance(0.4), draft.chance(0.3)
    verb = "set" if writes else "get"
    buffer = draft.pick(list(_BUFFERS)[writes:])
    type, length = _BUFFERS[buffer]
    if draft.chance(0.7):
        bits = draft.pick(list(_WORDS))
        (element, zero), width = _WORDS[bits], int(bits) // 8
        primitive = f"%caml_{buffer}_{verb}{bits}{'' if checked else 'u'}"
    else:
        element, zero, width = "char", "'a'", 1
        primitive = f"%{buffer}_{'safe' if checked else 'unsafe'}_{verb}"
        if draft.chance(0.3):
            type, length, element, zero = "int array", "Array.length", "int", "0"
            primitive = primitive.replace(buffer, "array")
        elif buffer == "bigstring":
            primitive = f"%caml_ba_{'' if checked else 'unsafe_'}{'set' if writes else 'ref'}_1"
    name = draft.name(verb)
    result = f"{element} -> unit" if writes else element
    items = [Item(f'external {name} : {type} -> int -> {result} = "{primitive}"')]
    call = draft.text("[[$f b i ~ $f b i ~ (let g = $f in g b i) ~ (i |> $f b)]]", f=name)
    test = draft.text(
        "{{0 <= i ~ -1 <= i}} && {{i <= $n - $w ~ i <= $n - $w + 1 ~ i + $w <= $n}}",
        n=f"{length} b",
        w=width,
    )
    body = f"if {test} then ignore ({call}{f' {zero}' * writes})"
    return [*items, draft.function("access", {"b": type, "i": "int"}, body)]


_CONVERSIONS = {"d": "1", "x": "1", "u": "1", "s": '"a"', "S": '"a"', "f": "1.", "Ld": "1L"}
_CONVERSIONS |= {"B": "true", "e": "1."}


def formats(draft: Draft) -> list[Node]:
    """Formats that have a type. Some of their flags and conversions are refused when run."""
    scanning = draft.chance(0.5)
    text, arguments, results = "", [], 0
    for conversion in draft.some(list(_CONVERSIONS), 1, 2):
        if scanning:
            flags = draft.text("{{[[ ~ 3 ~ _ ~ _2]] ~ -3 ~ * ~ -* ~ -1 ~ -2}}")
            results += not flags.startswith("_")
        else:
            flags = draft.text("{{[[ ~ 3 ~ -3 ~ * ~ -*]] ~ _ ~ _3}}")
        if not scanning and draft.slips():
            flags, conversion = "", draft.pick(["[a-z]", "[^,]"])
        text += f" %{flags}{conversion}"
        arguments += ["(n land 3)"] * ("*" in flags)
        if not scanning and not flags.startswith("_"):
            arguments.append(_CONVERSIONS.get(conversion, '"a"'))
    if scanning:
        receiver = f"(fun {'_ ' * results}-> ())" if results else "()"
        call = "[[Scanf.sscanf s $format ~ Scanf.bscanf (Scanf.Scanning.from_string s) $format]]"
        arguments = (
            [receiver] if not arguments else [f"(fun {'_ ' * (results + len(arguments))}-> ())"]
        )
    else:
        call = (
            "[[Printf.sprintf $format ~ Printf.bprintf (Buffer.create 1) $format"
            " ~ Format.asprintf $format ~ Printf.ksprintf ignore $format]]"
        )
    binding = ""
    literal = f'"{text}"'
    if draft.chance(0.2):
        binding, literal = f"let format = format_of_string {literal} in ", "format"
    body = f"{binding}ignore ({draft.text(call, format=literal)} {' '.join(arguments)})"
    return [draft.function("convert", {"s": "string", "n": "int"}, body)]


# Calls on a string `s` and small ints `i` and `j`. Some differ between versions of OCaml.
_CALLS = (
    'if {{Filename.check_suffix s ".ml" ~ String.length s >= 3 ~ true}}'
    ' then ignore (Filename.chop_suffix s ".ml")',
    "if i >= 0 && {{j >= 0 ~ (i = 0 || j >= 0)}} then ignore (Array.make_matrix i j 0)",
    "ignore (Bytes.get (Bytes.create Marshal.header_size) {{[[0 ~ 15]] ~ 16 ~ 19 ~ 20}})",
    "let j = {{j ~ j * 1_000_000_000}} in if {{2 ~ 1}} <= i && i {{< ~ <=}} j then"
    " Format.pp_set_geometry (Format.formatter_of_buffer (Buffer.create 1))"
    " ~max_indent:i ~margin:j",
    'let s = "a\r\nb" in ignore s.[{{2 ~ 3 ~ 3 ~ 4}}]',
    "if i >= 0 && j >= 0 && {{i + j <= String.length s ~ j <= String.length s}}"
    " then ignore (String.sub s i j)",
    "if 0 <= i && i {{<= ~ - 1 <=}} String.length s then ignore (String.index_from_opt s i 'a')",
    "if 0 <= i && i {{+ 2 <= ~ <}} String.length s then ignore (String.get_uint16_le s i)",
    "if String.length s > 0 then ignore ({{[[String.lowercase_ascii ~ String.capitalize_ascii]]"
    " ~ String.trim ~ Filename.extension}} s).[0]",
    "ignore (List.nth (String.split_on_char 'a' s) {{0 ~ 1}})",
    "if i {{> ~ >=}} 0 then ignore (Random.[[int ~ full_int]] i)",
)


def library(draft: Draft) -> list[Node]:
    body = f"let i = i mod 9 and j = j mod 9 in\n  {draft.text(draft.pick(_CALLS))}"
    return [draft.function("call", {"s": "string", "i": "int", "j": "int"}, body)]


# A container of one element, ways to change it, and the views of it.
_CONTAINERS = (
    ("Queue.create () in Queue.push 1 c", "Queue.push 2 c ~ Queue.clear c", "Queue.to_seq c"),
    ("Stack.create () in Stack.push 1 c", "Stack.push 2 c ~ Stack.clear c", "Stack.to_seq c"),
    (
        "Hashtbl.create 1 in Hashtbl.add c 1 1",
        "Hashtbl.add c 1 2 ~ Hashtbl.replace c 1 2 ~ Hashtbl.clear c",
        "Hashtbl.to_seq_values c",
    ),
    ("[|1|] in ()", "c.(0) <- 2", "Array.to_seq c ~ Seq.map snd (Array.to_seqi c)"),
    (
        "Bytes.make 1 '\\001' in ()",
        "Bytes.set c 0 '\\002'",
        "Seq.map Char.code (Bytes.to_seq c)",
    ),
)
_SHARING = (
    "[[List.sort compare ~ List.stable_sort compare ~ List.sort_uniq compare ~ List.rev"
    " ~ List.filter (fun _ -> true) ~ List.map Fun.id ~ (@) [] ~ (fun l -> l @ [])"
    " ~ List.rev_append [] ~ List.merge compare [] ~ (fun l -> List.concat [l])]] $x",
    "[[Array.copy ~ Array.append [||] ~ Array.map Fun.id ~ Fun.id]] $x",
    "[[String.trim ~ String.escaped ~ String.lowercase_ascii ~ (fun s -> String.concat s [s])]] $x",
)


def observations(draft: Draft) -> list[Node]:
    """A guess at what the library shares or copies, which tempts the search to a false witness."""
    if draft.chance(0.5):
        create, changes, views = draft.pick(_CONTAINERS)
        body = (
            f"let c = {create};\n  let view = [[{views}]] in [[{changes}]];\n"
            "  assert (Seq.fold_left ( + ) 0 view {{= ~ <>}} [[0 ~ 1 ~ 2 ~ 3]])"
        )
    else:
        values = ["[[ [1] ~ [1; 2] ~ [] ]]", "[[ [|1|] ~ [||] ]]", '[["a" ~ "ab"]]']
        value, copy = draft.pick(list(zip(values, _SHARING, strict=True)))
        body = f"let x = {value} in assert ({copy} {{{{!= ~ ==}}}} x)"
    return [draft.function("observe", {}, draft.text(body, x="x"))]
