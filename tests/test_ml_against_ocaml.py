"""Acceptance and types agree with `ocamlc -i`, on written, mutated and generated programs."""

from __future__ import annotations

import random
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest
from test_ml_invariants import infer, types_of
from test_ml_types import PROGRAMS

from liquid.base.diagnostics import InputError
from liquid.base.source import Source
from liquid.syntax import tree
from liquid.syntax.parser import parse_interface, parse_program
from liquid.typed.types import Arrow, Con, Type, TypeVar, parts, representation

pytestmark = pytest.mark.skipif(not shutil.which("ocamlc"), reason="OCaml is not installed")

PRELUDE = """
type 'a box = { mutable item : 'a; size : int }
type 'a tree = Leaf | Node of 'a tree * 'a
let pair ~a ?(b = 0) c = (a, b, c)
"""

# In these templates, E is an expression, P a pattern and X a variable.
ATOMS = ("X", "X", "X", "X", "X", "X", "1", "[]", "None", "Leaf", "`A", "fst", "ref", "Fun.id")
PATTERNS = ("X", "X", "X", "_", "(P, P)", "(Some P)", "(P :: P)", "{ item = P }", "(`B P)", "Leaf")
EXPRESSIONS = (
    *("fun P -> E", "fun X -> E", "fun X X -> E", "fun ~X -> E", "fun ?(X = E) () -> E"),
    *("let X = E in E", "let X X = E in E", "let P = E in E", "let rec X X = E in E"),
    *("function P -> E | P -> E", "try E with _ -> E", "if E = E then E else E", "ignore E; E"),
    *("E E", "X E", "X ~a:E", "E, E", "E :: E", "[| E |]", "Some E", "`B E", "Node (E, E)"),
    *("ref E", "!E", "E := E", "lazy E", "E.item", "{ item = E; size = 0 }", "E |> E"),
    *("{ E with item = E }", "pair E", "pair ~a:E", "pair ~b:1 E", "List.map E", "(E : _ list)"),
)


def generate(rng: random.Random) -> str:
    def fill(template: str, depth: int) -> str:
        def part(hole: re.Match[str]) -> str:
            if hole[0] == "X":
                return rng.choice("xyz")
            if hole[0] == "P":
                return fill(rng.choice(PATTERNS), 0)
            if depth and rng.random() < 0.7:
                return f"({fill(rng.choice(EXPRESSIONS), depth - 1)})"
            return f"({fill(rng.choice(ATOMS), 0)})"

        return re.sub(r"\b[EPX]\b", part, template)

    head = rng.choice(["let f x y z =", "let x = Fun.id let y = [] let z = ref [] let f ="])
    return f"{PRELUDE}{head} {fill(rng.choice(EXPRESSIONS), 2)}"


def mutate(rng: random.Random) -> str:
    """Replaces one name or literal by another."""
    text = rng.choice(list(PROGRAMS))
    words = list(re.finditer(r"\b([a-zA-Z]|\d|int|bool|list|None)\b|\[\]|\(\)", text))
    old, new = rng.choice(words), rng.choice([*(word[0] for word in words), "1", "[]", "bool"])
    return text[: old.start()] + new + text[old.end() :]


def _values(items: Sequence[tree.SignatureItem], prefix: str) -> Iterator[tuple[str, str]]:
    for item in items:
        if isinstance(item, tree.Val):
            yield prefix + item.name, " ".join(item.type.span.text.split())
        elif isinstance(item, tree.ModuleDecl) and isinstance(item.type, tree.Signature):
            yield from _values(item.type.items, f"{prefix}{item.name}.")


def _canonical(type: str) -> str:
    """OCaml's choice among equal names depends on the order of its unifications."""
    names: dict[str, int] = {}
    type = re.sub(r"\b[A-Z]\w*\.", "", type.replace("_[", "["))
    return re.sub(r"'(_?)\w+", lambda v: f"'{v[1]}{names.setdefault(v[0], len(names))}", type)


def disagreement(text: str, folder: Path) -> str | None:
    (folder / "test.ml").write_text(text)
    command = ["ocamlc", "-w", "-a", "-i", "test.ml"]
    reference = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    try:
        program = infer(text)
    except InputError as error:
        conjunctive = " & " in reference.stdout  # a tag with two payloads, which nothing can have
        return None if reference.returncode or conjunctive else f"rejected: {error}"
    if program.unsupported:
        return None
    if reference.returncode:
        return f"accepted, but: {reference.stderr}"
    ours = types_of(program)
    interface = parse_interface(Source("test.mli", reference.stdout.replace("_[", "[").encode()))
    for name, type in _values(interface, ""):
        if name in ours and " & " not in type and _canonical(ours[name]) != _canonical(type):
            return f"{name} : {ours[name]}, not {type}"
    return None


def _parses(text: str) -> bool:
    try:
        parse_program(Source("test.ml", text.encode()))
    except InputError:
        return False
    return True


def _assert_agreement(programs: Sequence[str], folder: Path) -> None:
    assert not {text: why for text in programs if (why := disagreement(text, folder))}


def test_the_table_of_types(tmp_path: Path) -> None:
    _assert_agreement(list(PROGRAMS), tmp_path)


def test_mutated_programs(tmp_path: Path) -> None:
    rng = random.Random(1)
    _assert_agreement([text for _ in range(150) if _parses(text := mutate(rng))], tmp_path)


def test_generated_programs(tmp_path: Path) -> None:
    rng = random.Random(1)
    _assert_agreement([generate(rng) for _ in range(200)], tmp_path)


def _shape(type: Type, variables: dict[Type, int]) -> object:
    """Equal for types that differ only in abbreviations and in the names of variables."""
    type = representation(type)
    if isinstance(type, TypeVar):
        return variables.setdefault(type, len(variables))
    head = type.decl if isinstance(type, Con) else type.label if isinstance(type, Arrow) else "*"
    return head, [_shape(part, variables) for part in parts(type)]


LIBRARY = "array list bytes string buffer char queue stack option result seq map set"


@pytest.mark.parametrize("module", LIBRARY.split())
def test_the_code_of_ocamls_library(module: str, tmp_path: Path) -> None:
    where = subprocess.run(["ocamlc", "-where"], capture_output=True, text=True).stdout.strip()
    if not (path := Path(where, f"{module}.ml")).exists():
        pytest.skip("the sources of OCaml's library are not installed")
    code = path.read_text("latin-1")
    assert not infer(code, interface=path.with_suffix(".mli").read_text("latin-1")).unsupported
    command = ["ocamlc", "-w", "-a", "-i", shutil.copy(path, tmp_path / "test.ml")]
    program = infer(code, interface=subprocess.run(command, capture_output=True, text=True).stdout)
    assert program.exported
    for name, binder in program.exported.items():
        assert _shape(binder.type, {}) == _shape(program.exported_types[name], {}), name
