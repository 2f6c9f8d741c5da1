"""Running OCaml, the oracle for the library signatures and the benchmark programs."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

needs_ocaml = pytest.mark.skipif(
    shutil.which("ocaml") is None or shutil.which("ocamlc") is None, reason="OCaml is not installed"
)

INCLUDES = ("-I", "+unix", "-I", "+str", "-I", "+threads")
ARCHIVES = ("unix.cma", "str.cma", "threads.cma")

# Prints those of NAMES that the compiler takes for primitives of its own.
KNOWN_TO_THE_COMPILER = """
#directory "+compiler-libs";;
#load "ocamlcommon.cma";;
let is_known name =
  let primitive = Primitive.simple ~name ~arity:0 ~alloc:false in
  match Translprim.check_primitive_arity Location.none primitive with
  | exception Translprim.Error (_, Unknown_builtin_primitive _) -> false
  | () | exception Translprim.Error _ -> true
let () = List.iter (fun name -> if is_known name then print_endline name) [ NAMES ]
"""


def run_in(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
    )


def run_on(source: Path, text: str, *command: str) -> subprocess.CompletedProcess[str]:
    """Write `text` to `source`, and give it to `ocaml` or `ocamlc` with warnings off."""
    source.write_text(text)
    return run_in(source.parent, *command, "-w", "-a", "-alert", "-all", source.name)


@cache
def ocaml_version() -> tuple[int, int]:
    major, minor, *_ = run_in(Path.cwd(), "ocamlc", "-version").stdout.split(".")
    return int(major), int(minor)


def is_ocaml_5() -> bool:
    return ocaml_version() >= (5, 0)


@cache
def ocaml_folder() -> Path:
    return Path(run_in(Path.cwd(), "ocamlc", "-where").stdout.strip())


@cache
def runtime_primitives() -> frozenset[str]:
    return frozenset(run_in(Path.cwd(), "ocamlrun", "-p").stdout.split())


@cache
def compiler_primitives() -> frozenset[str]:
    """The compiler cannot list its table, so it is asked about each `%` word in its own file."""
    compiler = shutil.which("ocamlc.opt")
    if compiler is None or not (ocaml_folder() / "compiler-libs" / "ocamlcommon.cma").exists():
        pytest.skip("OCaml's native compiler or its compiler-libs are not installed")
    words = set(re.findall(r"%\w+", Path(compiler).read_text("latin-1"), re.ASCII))
    script = KNOWN_TO_THE_COMPILER.replace("NAMES", "; ".join(f'"{word}"' for word in words))
    with tempfile.TemporaryDirectory() as folder:
        run = run_on(Path(folder, "table.ml"), script, "ocaml")
    assert run.returncode == 0, run.stderr
    return frozenset(run.stdout.split())


def has_primitive(name: str) -> bool:
    return name in (compiler_primitives() if name.startswith("%") else runtime_primitives())
