"""Times each interface of `liquid` as whole processes, beside the floor and the baselines.

    python -m benchmarks.speed [--only PART,...] [--flags=FLAGS] [--library=FOLDER]... [FOLDER...]

F, the floor, is the CPU time of a Python process that imports z3 and lark and asks Z3 one empty
question. Times are CPU time with a cold cache, unless they say otherwise. The folders hold the
programs to time, and to make the large inputs of; by default, those of this one. Each library is a
folder of real code, which is checked as one project.
"""

from __future__ import annotations

import argparse
import compileall
import json
import os
import shlex
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import liquid
from benchmarks import editing, workloads
from benchmarks.textbook import Textbook, living
from benchmarks.timing import Clock
from liquid.driver import inputs
from liquid.driver.program import Program
from liquid.driver.units import Unit
from liquid.options import Options
from liquid.refine.encoding import Encoding
from liquid.solve.fixpoint import Fixpoint

SPACER_SECONDS = 10
SPACER = f"""
import sys, z3
solver = z3.SolverFor("HORN")
solver.set("fp.engine", "spacer", "timeout", {SPACER_SECONDS * 1000})
solver.from_file(sys.argv[1])
print(solver.check())
"""
SMALL = "let last a = if Array.length a > {0} then a.({1}) else 0\n"


class Benchmark:
    def __init__(
        self, clock: Clock, folders: list[str], flags: list[str], libraries: list[str]
    ) -> None:
        self._clock, self._folders, self._flags = clock, folders, flags
        self._libraries = libraries
        self._show = clock.in_floors
        self._sources = workloads.sources(folders)

    def libraries(self) -> Iterator[str]:
        """Each library on one core; then on two, and the wall time to its first finding."""
        lines, seconds, checks = 0, 0.0, Counter[bool]()
        for folder in self._libraries:
            own = sum(
                len(Path(each).read_bytes().splitlines())
                for each in inputs.programs([folder], Options())
            )
            one = self._clock.liquid("check", "--jobs=1", "--format=json", *self._flags, folder)
            two = self._clock.liquid("check", "--jobs=2", *self._flags, folder)
            files = json.loads(one.output)["files"]
            found = Counter([c["status"] != "unproved" for each in files for c in each["checks"]])
            lines, seconds, checks = lines + own, seconds + one.cpu, checks + found
            yield (
                f"{folder}: {self._rate(own, one.cpu, found)}, {one.megabytes} MB; "
                f"{one.wall / two.wall:.2f} times as fast on two cores, first output after "
                f"{self._show(two.first)}"
            )
        yield f"in all: {self._rate(lines, seconds, checks)}" if lines else "no --library is given"

    def _rate(self, lines: int, seconds: float, decided: Counter[bool]) -> str:
        return (
            f"{lines:,} lines, {decided[True]} of {decided.total()} checks decided, "
            f"{self._show(1_000 * seconds / lines)} for 1,000 lines"
        )

    def programs(self) -> Iterator[str]:
        """Each program of each folder."""
        for folder in self._folders:
            times, verdicts = {}, Counter[str]()
            for path in inputs.programs([folder], Options()):
                run = self._clock.liquid("check", "--format=json", *self._flags, path)
                times[path], verdict = run.cpu, _verdict(run.output)
                verdicts[verdict] += 1
            slowest = max(times, key=times.__getitem__)
            yield (
                f"{folder}: {', '.join(f'{count} {name}' for name, count in verdicts.items())}; "
                f"median {self._show(statistics.median(times.values()))}, "
                f"in all {self._show(sum(times.values()))}, "
                f"slowest {self._show(times[slowest])} ({os.path.basename(slowest)})"
            )

    def interfaces(self) -> Iterator[str]:
        """Each on one line, and on a thousand."""
        for size, rest in ("1 line", ""), ("1,000 lines", self._long(1_000)):
            safe = self._clock.file("safe.ml", rest + SMALL.format(1, 1))
            buggy = self._clock.file("buggy.ml", rest + SMALL.format(1, 2))
            line = len(safe.read_text(encoding="latin-1").splitlines())
            commands = {
                "check": ["check", safe],
                "check --ideal": ["check", "--ideal", safe],
                "check --types": ["check", "--types", safe],
                "a witness": ["check", buggy],
                "HTML": ["check", "--format=html", safe],
                "explain": ["explain", f"{safe}:{line}"],
                "optimize": ["optimize", safe, "-o", safe.with_name("optimized.ml")],
            }
            runs = {name: self._clock.liquid(*command) for name, command in commands.items()}
            runs["Python API"] = self._clock.python(
                "-c", f"import liquid; liquid.check({str(safe)!r})"
            )
            yield f"{size}: {', '.join(f'{n} {self._show(run.cpu)}' for n, run in runs.items())}"

    def textbook(self) -> Iterator[str]:
        """The fixpoint and the paper's loop, on the same candidates, with Z3 already started."""
        options = Options(discover=False, ideal=True)
        for folder in self._folders:
            seconds, queries = [0.0, 0.0], [0, 0]
            for path in inputs.programs([folder], Options()):
                program = Program([Unit.alone(inputs.load(path, options))], options)
                solver = program.whole().problem(Encoding(ideal=True)).solver()
                system = solver.system
                assignment = {kvar: solver.strategies.simple(kvar) for kvar in system.kvars}
                plain = Textbook(system, lambda kvar, known=assignment: living(known[kvar]))
                fixpoint = Fixpoint(solver.smt, solver.premises, assignment.__getitem__)
                for smt in solver.smt, plain.smt:
                    smt.work()
                start = time.process_time()
                fixpoint.solve(system.kvars)
                middle = time.process_time()
                plain.solve(system.clauses)
                seconds = [seconds[0] + middle - start, seconds[1] + time.process_time() - middle]
                queries = [queries[0] + solver.smt.queries, queries[1] + plain.smt.queries]
            yield (
                f"{folder}: {queries[0]:,} queries against {queries[1]:,}, "
                f"{seconds[1] / seconds[0]:.1f} times as fast"
            )

    def spacer(self) -> Iterator[str]:
        """`check --ideal`, and Z3's Spacer alone on what `horn --ideal` prints."""
        for folder in self._folders:
            seconds, proved = [0.0, 0.0], [0, 0]
            for path in inputs.programs([folder], Options()):
                own = self._clock.liquid("check", "--ideal", "--format=json", *self._flags, path)
                horn = self._clock.liquid("horn", "--ideal", *self._flags, path).output.decode()
                rival = self._clock.python("-c", SPACER, self._clock.file("horn.smt2", horn))
                seconds = [seconds[0] + own.cpu, seconds[1] + rival.cpu]
                proved[0] += _verdict(own.output) == "safe"
                proved[1] += rival.output.strip() == b"sat"
            yield (
                f"{folder}: {proved[0]} proved in {self._show(seconds[0])}, "
                f"against {proved[1]} in {self._show(seconds[1])}"
            )

    def long(self) -> Iterator[str]:
        """One file of the programs, each as a module."""
        files = [self._clock.file(f"long{n}.ml", self._long(n)) for n in (1_000, 10_000)]
        short, long = [self._clock.liquid("check", file) for file in files]
        yield (
            f"10,000 lines: {self._show(long.wall)} wall, {long.megabytes} MB in the largest "
            f"process, {long.cpu / short.cpu:.1f} times the CPU of 1,000 lines"
        )

    def growth(self) -> Iterator[str]:
        """Ten times as much of one thing."""
        for name, program in workloads.GROWING.items():
            few, many = [
                self._clock.liquid("check", self._clock.file("grown.ml", program(count))).cpu
                for count in (30, 300)
            ]
            yield f"{name}, from 30 to 300: {many / few:.1f} times"

    def chain(self) -> Iterator[str]:
        """Files that each call the one before."""
        seconds = []
        for count in 20, 200:
            for name, text in workloads.chain_of_files(count).items():
                folder = self._clock.file(f"chain{count}/{name}", text).parent
            seconds.append(self._clock.liquid("check", "--jobs=1", folder).cpu)
        yield f"200 files: {self._show(seconds[1])}, {seconds[1] / seconds[0]:.1f} times 20 files"

    def no_check(self) -> Iterator[str]:
        """A file of 350 lines that has no check."""
        run = self._clock.liquid("check", self._clock.file("plain.ml", workloads.no_check(350)))
        yield self._show(run.cpu)

    def folder(self) -> Iterator[str]:
        """100 files, on one core, on two, and again."""
        for index in range(100):
            source = self._sources[index % len(self._sources)]
            folder = self._clock.file(f"folder/file{index}.ml", source).parent
        env = self._clock.cold()
        one = self._clock.liquid("check", "--jobs=1", folder)
        two, again = [self._clock.liquid("check", "--jobs=2", folder, env=env) for _ in range(2)]
        assert one.output == two.output == again.output
        yield (
            f"{self._show(one.wall)} wall on one core, {one.wall / two.wall:.2f} times as fast on "
            f"two, {self._show(again.wall)} wall unchanged"
        )

    def editor(self) -> Iterator[str]:
        """New findings after an edit to the first function, which moves all the others."""
        for size, rest in ("1 line", ""), ("2,000 lines", self._long(2_000)):
            texts = [SMALL.format(n, n + n % 2) + "\n" * n + rest for n in range(10)]
            path = self._clock.file("editor/edited.ml", texts[0])
            first, *edits = editing.waits(path, texts, self._clock.cold())
            median = statistics.median(edits)
            yield f"{size}: {self._show(first)} wall to open, {self._show(median)} wall for an edit"

    def _long(self, lines: int) -> str:
        return workloads.long_file(self._sources, lines)


PARTS: dict[str, Callable[[Benchmark], Iterator[str]]] = {
    name: part for name, part in vars(Benchmark).items() if not name.startswith("_")
}


def _verdict(output: bytes) -> str:
    (report,) = json.loads(output)["files"]
    return str(report["verdict"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folders", nargs="*", metavar="FOLDER", default=[os.path.dirname(__file__)])
    parser.add_argument("--library", action="append", default=[], metavar="FOLDER")
    parser.add_argument("--flags", default="", help="for `libraries`, `programs` and `spacer`")
    parser.add_argument("--only", default=",".join(PARTS), help="some of: %(default)s")
    args = parser.parse_args()
    if unknown := set(args.only.split(",")) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    compileall.compile_dir(os.path.dirname(liquid.__file__), quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as scratch:
        clock = Clock(Path(scratch))
        benchmark = Benchmark(clock, args.folders, shlex.split(args.flags), args.library)
        for name in args.only.split(","):
            print(f"{name}: {PARTS[name].__doc__}")
            for line in PARTS[name](benchmark):
                print(f"  {line}", flush=True)
        print(f"F = {clock.floor:.3f} s")


if __name__ == "__main__":
    main()
