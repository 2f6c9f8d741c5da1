"""Calling library functions in OCaml on generated arguments, and recording what happens."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import library_names
from library_ocaml import ARCHIVES, INCLUDES, has_primitive, run_on
from library_signatures import Value, can_be_named, erase, is_refined, split_arrows

from liquid.syntax import tree

HARNESS = Path(__file__).with_name("library_harness.ml").read_text()
# The descriptions of types that only some versions have.
BY_VERSION = {
    ("Stream", "type", "t/1"): "let t_Stream_t t = made_from (t_list t) Stream.of_list",
    ("Dynarray", "type", "t/1"): (
        "let t_Dynarray_t t = with_length (made_from (t_list t) Dynarray.of_list) Dynarray.length"
    ),
    ("Uchar", "type", "utf_decode/0"): (
        "let t_Uchar_utf_decode = with_length"
        " (opaque (fun () -> Uchar.utf_decode_invalid (below 9))) Uchar.utf_decode_length"
    ),
}
DESCRIBED = set(re.findall(r"(?m)^let (t_\w+)", "\n".join([HARNESS, *BY_VERSION.values()])))
LAYOUTS = "t_Bigarray_c_layout", "t_Bigarray_fortran_layout"


class Trial(NamedTuple):
    """One call. Values are observations, as library_harness.ml describes them."""

    args: list[Any]
    args_afterwards: list[Any]
    callbacks: list[tuple[int, list[Any]]]  # a parameter's position; its arguments and result
    result: Any
    exception: str | None


class Caller:
    """Writes the OCaml that calls one value. Type variables are `int` unless `instance` says."""

    def __init__(self, value: Value, instance: Mapping[str, str]) -> None:
        self.value = value
        self.instance = instance

    def describe(self, type_: tree.TypeExpr) -> str:
        match type_:
            case tree.TypeNamed(_, inner) | tree.TypeRefined(_, inner):
                return self.describe(inner)
            case tree.TypeVariable(name) if name and name not in ("obj", "label"):
                return self.instance.get(name, "t_int")
            case tree.TypeName(("Bigarray", "Array1", "t")):  # as other modules take it
                return "bigstring"
            case tree.TypeTuple((first, second)):
                return f"(pair {self.describe(first)} {self.describe(second)})"
            case tree.TypeName((head, *rest), args):
                path = ".".join([self.value.scope.get(head, head), *rest])
                path = re.sub(r"^Stdlib\.|^MoreLabels\.|Labels", "", path)
                name = "t_" + path.replace(".", "_")
                if name in DESCRIBED:
                    return f"({' '.join([name, *map(self.describe, args)])})"
        return "unknown"

    def argument(self, position: int, type_: tree.TypeExpr) -> tuple[str, str]:
        """Code that makes an argument, and code that observes it."""
        arrows, result = split_arrows(type_)
        make = f"{self.describe(result)}.make ()"
        if not arrows:
            return make, f"{self.describe(type_)}.show x{position}"
        params = " ".join(f"{a.label and a.label + ':'}y{k}" for k, a in enumerate(arrows))
        shown = "; ".join(f"{self.describe(a.param)}.show y{k}" for k, a in enumerate(arrows))
        log = f"called {position} [{shown}; {self.describe(result)}.show r]"
        return f"fun {params} -> let r = {make} in {log}; r", '"null"'

    def trial(self, function: str) -> str | None:
        """The last argument of the harness's `trials`, if it can make all the arguments."""
        lets, observations, call = "", [], function
        for position, arrow in enumerate(self.value.arrows):
            if arrow.label.startswith("?"):
                observations.append('"null"')
                continue
            make, observe = self.argument(position, arrow.param)
            if "unknown" in self.describe(split_arrows(arrow.param)[1]):
                return None
            lets += f"let x{position} = {make} in "
            observations.append(observe)
            call += f" {arrow.label and arrow.label + ':'}x{position}"
        described = self.describe(self.value.result)
        if "unknown" in described and not is_refined(self.value.result):
            described = "unknown"
        result = f"{described}.show ({call})"
        return f"(fun () -> {lets}(fun () -> [{'; '.join(observations)}]), fun () -> {result})"


def functions(value: Value) -> Iterator[str]:
    """Each way to reach the value: by its name, and by binding each of its primitives."""
    if can_be_named(value.decl):
        yield value.path
    type_ = erase(value.decl.type)
    if is_refined(value.decl.type):
        for name in filter(has_primitive, value.primitives):
            opens = "".join(f"open {part} " for part in value.module.split("."))
            external = f'struct {opens} external f : {type_} = "{name}" end'
            yield f"(let module M = {external} in M.f)"


def instances(value: Value) -> list[dict[str, str]]:
    if not value.module.startswith("Bigarray"):
        return [{}]
    others = LAYOUTS if "'d" in erase(value.decl.type) else LAYOUTS[:1]
    return [{"c": layout, "d": other} for layout in LAYOUTS for other in others]


def trial_count(value: Value) -> int:
    if not value.arrows:
        return 1
    if not is_refined(value.decl.type):
        return 25
    is_arithmetic = re.fullmatch(r"((int\d*|nativeint|char|bool)( -> )?)+", erase(value.decl.type))
    return 800 if is_arithmetic else 300 if value.has_precondition else 80


def run_trials(subjects: Sequence[Value], folder: Path) -> list[list[Trial]]:
    """The distinct trials of each value; none if its arguments cannot be generated."""
    extra = [text for name, text in BY_VERSION.items() if name in library_names.installed()]
    program = "\n".join([HARNESS, *extra, ""])
    for number, value in enumerate(subjects):
        large = is_refined(value.decl.type) and not value.has("size")
        settings = f"{number} {trial_count(value)} {str(large).lower()}"
        for function in functions(value):
            for instance in instances(value):
                if trial := Caller(value, instance).trial(function):
                    program += f"let () = trials {settings} {trial}\n"
    run = run_on(
        folder / "calls.ml", program + "let () = close_out log\n", "ocaml", *INCLUDES, *ARCHIVES
    )
    assert run.returncode == 0, run.stderr[-2000:]
    trials: list[list[Trial]] = [[] for _ in subjects]
    for line in dict.fromkeys((folder / "trials").read_text().splitlines()):
        number, *fields = json.loads(line)
        trials[number].append(Trial(*fields))
    return trials
