"""Running OCaml, the oracle for the library signatures and the benchmark programs."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

import pytest

needs_ocaml = pytest.mark.skipif(
    shutil.which("ocaml") is None or shutil.which("ocamlc") is None, reason="OCaml is not installed"
)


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
