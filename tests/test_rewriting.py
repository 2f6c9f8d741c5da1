"""Proofs survive rewrites that keep a program's meaning, and no rewrite makes a bug look safe.

`python -m tests.rewriting` takes a larger sample, and saves the programs that lose their proof.
"""

import shutil
import subprocess
from collections import Counter
from itertools import islice

import pytest

from liquid.ml.program import infer_program
from tests.rewriting.program import Program
from tests.rewriting.sampling import (
    KINDS,
    SURVIVAL,
    checked,
    failing_twins,
    is_well_typed,
    safe_programs,
    sample,
)

SEED = 0
needs_ocaml = pytest.mark.skipif(not shutil.which("ocaml"), reason="OCaml is not installed")

# What it prints changes if a rewrite repeats, drops or reorders an effect, or lets a counter wrap.
TRACED = b"""
type span = { mutable low : int; step : int }
let say n = print_int n; print_char ' '; n
let id = fun x -> x
let loops first last =
  for i = say first to say last do ignore (say i) done;
  for i = say (-first - 1) downto say (-last - 1) do ignore (say i) done
let main () =
  let n = ref 2 in
  let total = ref 0 in
  for i = 1 to !n do incr n; total := !total + i done;
  for _ = 2 downto 1 do decr n done;
  let s = { low = say 1; step = 2 } in
  while s.low < 4 do s.low <- s.low + s.step done;
  let a = Array.make 2 (id s.low) in
  a.(say 0) <- say 7 - (incr n; !n) * !n;
  if !n < 0 && say 8 > 0 || id true then ignore (say (a.(0) + !total));
  let n = !n + 1 in
  match say (n / (n - n)) with _ -> () | exception Division_by_zero -> ignore (say n)
let () = loops (max_int - 1) max_int; loops 1 0; main ()
"""


def test_proofs_survive():
    results = list(checked(sample(safe_programs(), SEED), 7 * len(KINDS)))
    counts = Counter(rewritten.kind for rewritten, _ in results)
    assert min(counts[kind] for kind in KINDS) >= 5, counts
    assert [str(rewritten) for rewritten, report in results if not is_well_typed(report)] == []
    lost = [str(rewritten) for rewritten, report in results if report.verdict != "safe"]
    assert len(results) - len(lost) >= SURVIVAL * len(results), lost


def test_no_rewritten_twin_is_safe():
    results = list(checked(sample(failing_twins(), SEED), 3 * len(KINDS)))
    assert {rewritten.kind for rewritten, _ in results} == set(KINDS)
    for rewritten, report in results:
        assert is_well_typed(report), rewritten.text
        assert report.verdict != "safe", rewritten.text


def test_rewritten_programs_type():
    for rewritten in islice(sample(safe_programs(), SEED + 1), 20 * len(KINDS)):
        program = Program(rewritten.original.path, rewritten.text.encode("latin-1"))
        assert program.text != rewritten.original.text
        assert not infer_program(program.file).unsupported, rewritten.text


@needs_ocaml
def test_rewritten_programs_compile(tmp_path):
    for rewritten in islice(sample(safe_programs(), SEED), 4 * len(KINDS)):
        (tmp_path / "rewritten.ml").write_text(rewritten.text, "latin-1")
        command = ["ocamlc", "-w", "-a", "-c", "rewritten.ml"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, f"{rewritten}\n{done.stderr}"


@needs_ocaml
@pytest.mark.parametrize("kind", KINDS)
def test_each_rewrite_keeps_what_a_program_prints(kind, tmp_path):
    program = Program(tmp_path / "traced.ml", TRACED)
    texts = [program.text, *dict.fromkeys(KINDS[kind](program))]
    script = "".join(f"module _ = struct {text} end;; print_newline ();;\n" for text in texts)
    program.path.write_text(script, "latin-1")
    command = ["ocaml", "-w", "-a", program.path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=20)
    assert done.returncode == 0, done.stderr
    original, *rewritten = done.stdout.splitlines()
    assert rewritten
    assert rewritten == [original] * (len(texts) - 1)
