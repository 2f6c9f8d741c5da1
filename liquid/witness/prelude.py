"""A witness's `setup`: definitions that hide the library's sources of input with the run's own."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from liquid.witness.natives.environment import FLOAT_STEPS, RANDOM_LIMIT
from liquid.witness.notation import constructed, float_text, integer_text, string_text
from liquid.witness.values import Value

# Each is defined only if the file mentions it. A bad bound still reaches the real function.
_RANDOM = {
    "int": f"let int n = if 0 < n && n <= {RANDOM_LIMIT} then next () else int n",
    "full_int": "let full_int n = if 0 < n then next () else full_int n",
    "int_in_range": "let int_in_range ~min ~max ="
    " if min <= max then min + next () else int_in_range ~min ~max",
    "bits": "let bits = next",
    "bool": "let bool () = next () = 1",
    "float": f"let float x = x *. float_of_int (next ()) /. {FLOAT_STEPS}.",
}
_READERS: dict[str, Callable[[Value], str]] = {
    "read_line": string_text,
    "read_int": integer_text,
    "read_float": float_text,
    "read_int_opt": lambda o: constructed(o.shape.name, [integer_text(x) for x in o.args]),
}
_NO_VARIABLES = (
    "let getenv (_ : string) : string = raise Not_found"
    " let getenv_opt (_ : string) : string option = None"
)
_ZERO = (
    "let zero : type a b. (a, b) kind -> a = function Float32 -> 0. | Float64 -> 0. | Int32 -> 0l"
    " | Int64 -> 0L | Nativeint -> 0n | Char -> '\\000' | Complex32 -> Complex.zero"
    " | Complex64 -> Complex.zero | _ -> Obj.magic 0"
)
_CLEARED = {
    "Bytes.create": "let create n = make n '\\000'",
    "Array.create_float": "let create_float n = make n 0.",
    "Bigarray.create": f"open struct {_ZERO} end"
    + "".join(
        f" module {name} = struct include {name} let create k l {dims} ="
        f" let a = create k l {dims} in fill a (zero k); a end"
        for name, dims in (("Array1", "n"), ("Array2", "n m"))
    ),
}


def setup(inputs: Mapping[str, list[Value]], used: Sequence[str], paths: Sequence[str]) -> str:
    """`used` names the library values that the program uses, and `paths` its names for Stdlib."""
    definitions: dict[str, str] = {}
    if "Random" in inputs:
        definitions["module Random"] = _random(list(inputs["Random"]), used)
    system = [_NO_VARIABLES] * ("getenv" in inputs)
    if "argv" in inputs:
        system.append(f"let argv = [|{'; '.join(map(string_text, inputs['argv']))}|]")
    if system:
        definitions["module Sys"] = f"struct include Sys {' '.join(system)} end"
    if "scanf" in inputs:
        definitions["module Scanf"] = _scanner("".join(inputs["scanf"]), used)
    for operation, text in _CLEARED.items():
        if operation in inputs:
            module = operation.partition(".")[0]
            definitions[f"module {module}"] = f"struct include {module} {text} end"
    for name, show in _READERS.items():
        if name in inputs:
            supply = _supply(list(map(show, inputs[name])), "raise End_of_file")
            definitions[f"let {name}"] = supply
    if "read_line" in inputs and "input_line" in used:
        definitions["let input_line"] = "fun (_ : in_channel) -> read_line ()"
    lines = [f"{head} = {body}" for head, body in definitions.items()]
    if lines and paths:
        again = " ".join([f"{head} = {head.split()[1]}" for head in definitions])
        lines.append(f"module Fixed' = struct {again} end")
        lines += [f"module {name} = struct include Stdlib include Fixed' end" for name in paths]
    return "\n".join(lines)


def _scanner(content: str, used: Sequence[str]) -> str:
    source = f"from_string {string_text(content.encode('latin-1'))}"
    if "Scanf.Scanning.stdin" in used:
        fixed = f"module Scanning = struct include Scanning let stdin = {source} end"
        return f"struct include Scanf {fixed} let scanf f = bscanf Scanning.stdin f end"
    return f"struct include Scanf let input' = Scanning.{source} let scanf f = bscanf input' f end"


def _supply(texts: Sequence[str], afterwards: str) -> str:
    return (
        f"let rest = ref [{'; '.join(texts)}] in"
        f" fun () -> match !rest with x :: xs -> rest := xs; x | [] -> {afterwards}"
    )


def _random(numbers: list[int], used: Sequence[str]) -> str:
    while numbers and numbers[-1] == 0:
        numbers.pop()
    supply = _supply(list(map(integer_text, numbers)), "0") if numbers else "fun () -> 0"
    members = {name.rpartition(".")[2] for name in used if name.startswith("Random.")}
    parts = [f"let next = {supply}", *[text for name, text in _RANDOM.items() if name in members]]
    through = [name.rpartition(".")[2] for name in used if name.startswith("Random.State.")]
    if names := [name for name in _RANDOM if name in through]:
        outer = " ".join([f"let {name}' = {name}" for name in names])
        inner = " ".join([f"let {name} (_ : t) = {name}'" for name in names])
        parts.append(f"{outer} module State = struct include State {inner} end")
    return f"struct include Random {' '.join(parts)} end"
