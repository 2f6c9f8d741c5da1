"""Generated formats are valid, typed and rejected at run time just as in OCaml."""

from __future__ import annotations

import random
from pathlib import Path

from library_ocaml import needs_ocaml, run_on

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span
from liquid.typed.formats import UNPRINTABLE, UNSCANNABLE, format_measures, format_type
from liquid.typed.types import Arrow, Con, Type, expand

pytestmark = needs_ocaml

FORMATS = 400

# What Scanf can read for each conversion, at any width.
INPUTS = {
    **dict.fromkeys("d i u x X o ld Lx nu f e g F s c [0-9] [^]a-z] []1%%]".split(), "1"),
    **dict.fromkeys("l n N L a t r ! ,".split(), ""),
    "S": '""',
    "C": "'1'",
    "B": "true",
    "b": "true",
    "h": "0x1",
    "%": "%",
    "@": "@",
    "y": "",
}
VALUES = {
    "int": "2",
    "int32": "2l",
    "int64": "2L",
    "nativeint": "2n",
    "string": '"s"',
    "char": "'c'",
    "float": "2.5",
    "bool": "true",
}
PRINTERS = [
    "Printf.sprintf",
    "Printf.ksprintf ignore",
    "Printf.bprintf (Buffer.create 1)",
    "Printf.kfprintf ignore stderr",
    "Format.sprintf",
    "Format.asprintf",
    "Format.kfprintf ignore Format.str_formatter",
    "Format.kdprintf (fun print -> print Format.str_formatter)",
]
SILENT = [
    "Printf.ifprintf ()",
    "Printf.ikfprintf ignore ()",
    "Format.ifprintf Format.str_formatter",
]
PRELUDE = """
let say word = print_endline word
let run f = match f () with
  | _ -> say "returns"
  | exception Invalid_argument _ -> say "rejects"
  | exception (Scanf.Scan_failure _ | Failure _ | End_of_file) -> say "stops"
let parse text = match CamlinternalFormat.fmt_ebb_of_string text with
  | _ -> say "valid"
  | exception Failure _ -> say "invalid"
"""


def generate(dice: random.Random) -> tuple[str, str]:
    """A format, and an input for it."""
    text, scanned = "", ""
    for _ in range(dice.choice([1, 1, 1, 2, 3])):
        letters = dice.choice(list(INPUTS))
        flags = "".join(dice.choices("-0+ #", [4, 2, 1, 1, 1], k=dice.choice([0, 0, 1, 1, 2])))
        width = dice.choice(["", "", "9", "*"])
        precision = dice.choice(["", "", "", "", ".", ".9", ".*", ".-9", ".+9"])
        after = dice.choice([";", ";", "@;", "@@", "@%%"])
        text += f"%{dice.choice(['', '', '', '_'])}{flags}{width}{precision}{letters}{after}"
        scanned += INPUTS[letters] + after.replace("%%", "%")
    return text, scanned


def typed(text: str) -> Con | None:
    try:
        type_ = format_type(text, 1, Span(Source("m.ml", b""), 0, 0))
    except InputError:
        return None
    assert isinstance(type_, Con)
    return type_


def parameters(type_: Type) -> list[Type]:
    return [type_.param, *parameters(type_.result)] if isinstance(type_, Arrow) else []


def value_of(type_: Type) -> str:
    if isinstance(type_, Arrow):
        return f'(fun{" _" * len(parameters(type_))} -> Obj.magic "")'
    head = expand(type_)
    return VALUES[head.decl.name] if isinstance(head, Con) else "()"


def test_formats_agree_with_ocaml(tmp_path: Path) -> None:
    dice = random.Random(0)
    cases: list[tuple[str, set[str]]] = []  # code, and what it may say
    for text, scanned in [generate(dice) for _ in range(FORMATS)]:
        type_, literal = typed(text), f"{{|{text}|}}"
        cases.append((f"parse {literal}", {"valid" if type_ else "invalid"}))
        if type_ is None:
            continue
        rejected, params = format_measures(text), parameters(type_.args[0])
        readers = " ".join(map(value_of, parameters(type_.args[3])))
        receiver = f"(fun {' '.join(f'(_ : {name_of(each)})' for each in params)} -> ())"
        scan = f"Scanf.sscanf {{|{scanned}|}} {literal} {readers} {receiver if params else '()'}"
        # The scan may stop before it gets to a conversion, but not before the first.
        reached = format_measures(text.split(";")[0].split("@@")[0].split("@%%")[0])[UNSCANNABLE]
        late = {"rejects", "stops"} if rejected[UNSCANNABLE] else {"returns", "stops"}
        cases.append((f"run (fun () : unit -> {scan})", {"rejects"} if reached else late))
        if not readers:  # no printer's type admits a `%r`
            call = f"{literal} {' '.join(map(value_of, params))}"
            printed = {"rejects" if rejected[UNPRINTABLE] else "returns"}
            cases.append((f"run (fun () -> {dice.choice(PRINTERS)} {call})", printed))
            cases.append((f"run (fun () : unit -> {dice.choice(SILENT)} {call})", {"returns"}))
    program = PRELUDE + "".join(f"let () = {code}\n" for code, _ in cases)
    run = run_on(tmp_path / "formats.ml", program, "ocaml", "-no-strict-formats")
    assert run.returncode == 0, run.stderr[-1000:]
    said = run.stdout.split()
    assert [(c, word) for (c, may), word in zip(cases, said, strict=True) if word not in may] == []
    assert min(map(said.count, ["valid", "invalid", "returns", "rejects"])) > FORMATS // 20


def name_of(type_: Type) -> str:
    head = expand(type_)
    return head.decl.name if isinstance(head, Con) else "_"
