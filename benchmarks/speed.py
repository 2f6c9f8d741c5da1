"""Times `liquid check` as whole processes, in units of the floor F, all in one run.

    python -m benchmarks.speed [--flags=FLAGS] [--solvers] [PATH...]

F is the CPU time of a Python process that imports z3 and lark and asks Z3 one empty question.
Each PATH, a file or a folder, is reported as a group. `--solvers` also times the fixpoint against
the textbook loop, on the same candidates and with no elimination or slicing.
"""

from __future__ import annotations

import argparse
import compileall
import json
import os
import resource
import shlex
import statistics
import subprocess
import sys
import time
from collections import Counter

import liquid
from benchmarks.textbook import Textbook, living
from liquid import inputs
from liquid.options import Options
from liquid.pipeline import Pipeline
from liquid.refine.model import Model

FLOOR = ["-c", "import z3, lark; z3.SimpleSolver().check()"]


def cpu_seconds(arguments: list[str]) -> tuple[float, bytes]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run([sys.executable, *arguments], capture_output=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def time_processes(group: str, flags: list[str]) -> None:
    floors, times = [], {}
    verdicts, last_rungs = Counter[str](), Counter[str]()
    for path in inputs.programs([group]):  # interleaved, so that a change of load hits both alike
        floors.append(cpu_seconds(FLOOR)[0])
        command = ["-m", "liquid", "check", "--format=json", "--stats", *flags, path]
        times[path], output = cpu_seconds(command)
        (report,) = json.loads(output)["files"]
        verdicts[report["verdict"]] += 1
        if report["verdict"] == "safe":
            last_rungs[["qualifiers", *report["stats"]["rungs"]][-1]] += 1
    floor = statistics.median(floors)
    slowest = max(times, key=times.__getitem__)
    print(
        f"{group}: {tally(verdicts)}\n"
        f"  F = {floor:.3f} s; median {statistics.median(times.values()) / floor:.1f} F, "
        f"total {sum(times.values()) / floor:.0f} F, "
        f"slowest {times[slowest] / floor:.1f} F ({os.path.basename(slowest)})\n"
        f"  the last rung that each proof needed: {tally(last_rungs)}"
    )


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common()) or "none"


def time_solvers(group: str) -> None:
    options = Options(discover=False, ideal=True)
    seconds, queries = [0.0, 0.0], [0, 0]
    for path in inputs.programs([group]):
        solver = Pipeline(inputs.load(path, options), options).problem(Model(ideal=True)).solver()
        system = solver.system
        start = time.process_time()
        solver.fixpoint.settle(system.unknowns)
        middle = time.process_time()
        textbook = Textbook(system, lambda k, solver=solver: living(solver.ladder.simple(k)))
        textbook.solve(system.clauses)
        seconds = [seconds[0] + middle - start, seconds[1] + time.process_time() - middle]
        queries = [queries[0] + solver.smt.queries, queries[1] + textbook.smt.queries]
    print(
        f"{group}: fixpoint {seconds[0]:.2f} s and {queries[0]} queries; textbook loop "
        f"{seconds[1]:.2f} s and {queries[1]} queries; {seconds[1] / seconds[0]:.1f} times faster"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("groups", nargs="*", metavar="PATH", default=[os.path.dirname(__file__)])
    parser.add_argument("--flags", default="", help="more flags for `liquid check`")
    parser.add_argument("--solvers", action="store_true", help="also time the textbook loop")
    args = parser.parse_args()
    compileall.compile_dir(os.path.dirname(liquid.__file__), quiet=1)  # as installing does
    for group in args.groups:
        time_processes(group, shlex.split(args.flags))
        if args.solvers:
            time_solvers(group)


if __name__ == "__main__":
    main()
