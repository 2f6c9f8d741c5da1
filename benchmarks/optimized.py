"""What `liquid optimize` gains: python benchmarks/optimized.py [NAME...]

Each program is built with ocamlopt as it is, optimized, and with -unsafe. The three run in turn
on one workload, and the least CPU time of each is compared.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROUNDS = 7
DRIVER = """
open Program
let () = Random.init 1
let ints n = Array.init n (fun _ -> Random.int 1_000_000)
let floats n = Array.init n (fun _ -> Random.float 1.)
let edges n m = List.init m (fun _ -> (Random.int n, Random.int n))
let by (x : int) y = compare x y
let sorting sort n = let a = ints n in fun () -> let b = Array.copy a in sort by b; b
let repeat times work =
  let start = Sys.time () in
  for _ = 2 to times do ignore (Sys.opaque_identity (work ())) done;
  let result = work () in
  let seconds = Sys.time () -. start in
  Printf.printf "%f %s" seconds (Digest.to_hex (Digest.string (Marshal.to_string result [])))
let () =
"""
# The entry that is called, and how.
WORKLOADS = {
    "dotprod": ("dotprod", "let a = ints 2000 in repeat 40000 (fun () -> dotprod a a)"),
    "bcopy": (
        "bcopy",
        "let a = ints 2000 and b = ints 2000 in repeat 15000 (fun () -> bcopy a b; b)",
    ),
    "bsearch": (
        "bsearch",
        "let a = Array.init 4000 Fun.id in repeat 400 (fun () -> Array.map (fun k -> "
        "bsearch by k a) a)",
    ),
    "isort": ("isort", "repeat 20 (sorting isort 3000)"),
    "heapsort": ("heapsort", "repeat 20 (sorting heapsort 20000)"),
    "quicksort": ("quicksort", "repeat 20 (sorting quicksort 20000)"),
    "queens": ("queens", "repeat 3 (fun () -> queens false 10)"),
    "towers": ("towers", "repeat 5 (fun () -> towers false 21)"),
    "matmult": (
        "matmult",
        "let m = Bigarray.(Array2.init float64 c_layout) 100 100 (fun _ _ -> Random.float 1.) in "
        "repeat 15 (fun () -> matmult m m)",
    ),
    "fft": (
        "fft",
        "let x = floats 4096 in repeat 300 (fun () -> let re = Array.copy x in "
        "fft false re (Array.copy x); re)",
    ),
    "gauss": (
        "solve",
        "let a = Array.init 100 (fun _ -> floats 100) and b = floats 100 in "
        "repeat 150 (fun () -> solve a b)",
    ),
    "simplex": (
        "simplex",
        "let a = Array.init 60 (fun _ -> floats 60) and b = Array.make 60 1. and c = floats 60 in "
        "repeat 300 (fun () -> simplex a b c)",
    ),
    "bfs": (
        "distances",
        "let e = edges 2000 8000 in repeat 500 (fun () -> distances 2000 e 0)",
    ),
    "bitvector": ("primes_below", "repeat 30 (fun () -> primes_below 200000)"),
}


def run(folder, *command):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(folder, text, workload, *flags):
    folder.mkdir()
    (folder / "program.ml").write_bytes(text)
    (folder / "driver.ml").write_text(DRIVER + workload)
    run(folder, "ocamlopt", "-w", "-a", *flags, "-c", "program.ml")
    run(folder, "ocamlopt", "-w", "-a", "program.cmx", "driver.ml", "-o", "driver")
    return folder


def measure(name, scratch):
    entry, workload = WORKLOADS[name]
    source, out = HERE / f"{name}.ml", scratch / "out.ml"
    liquid = sys.executable, "-m", "liquid", "optimize"
    report = run(HERE.parent, *liquid, source, "-o", out, "--entry", entry)
    removed, kept = map(int, re.search(r"(\d+) checks? removed, (\d+) kept", report).groups())
    kept -= report.count("no run from the entries reaches it")
    builds = [
        build(scratch / "checked", source.read_bytes(), workload),
        build(scratch / "optimized", out.read_bytes(), workload),
        build(scratch / "unsafe", source.read_bytes(), workload, "-unsafe"),
    ]
    rounds = [[run(each, "./driver").split() for each in builds] for _ in range(ROUNDS)]
    if len({result for runs in rounds for _, result in runs}) != 1:
        sys.exit(f"{name}: the builds compute different results")
    checked, optimized, unsafe = [
        min(float(seconds) for seconds, _ in runs) for runs in zip(*rounds, strict=True)
    ]
    ratios = f"{checked / optimized:.2f} | {checked / unsafe:.2f}"
    return f"| {name} | {removed} | {kept} | {checked * 1000:.0f} | {ratios} |"


if __name__ == "__main__":
    print("| Program | Removed | Kept | Checked, ms | Speed-up | With `-unsafe` |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for name in sys.argv[1:] or WORKLOADS:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(name, Path(scratch)), flush=True)
