"""Check random programs, and hold each report against real OCaml. Exits with 1 on any fault."""

from __future__ import annotations

import argparse
import multiprocessing
import shutil
import sys
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from tests.fuzzing import campaign
from tests.fuzzing.faults import Fault
from tests.fuzzing.minimiser import minimise
from tests.fuzzing.plants import PLANTS, planted


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.fuzzing", description=__doc__)
    add, usual = parser.add_argument, campaign.USUAL
    add("--count", type=int, default=1000, help="how many programs")
    add("--seed", type=int, default=0)
    add("--jobs", type=int, default=1, help="how many processes")
    add("--first", type=int, default=0, help="the number of the first program")
    add("--mutants", type=float, default=usual.mutants, help="the share of mutated benchmarks")
    add("--structures", type=float, default=usual.structures, help="the share of specimens")
    add("--specimens", default="", metavar="PATTERN", help="only those with such a name")
    add("--parsers", action="store_true", help="check damaged input instead; needs no OCaml")
    add("--plant", choices=PLANTS, help="plant this bug, and stop once it is caught")
    add("--minimise", action="store_true", help="cut down the first program of each kind of fault")
    add("--save", type=Path, metavar="FOLDER", help="write each faulty program there")
    options = parser.parse_args()
    if not options.parsers and not shutil.which("ocaml"):
        parser.error("OCaml is not installed")
    return options


def _show(number: int, fault: Fault, options: argparse.Namespace) -> None:
    case = fault.case
    mode = case.mode + ", deep" * case.deep
    print(f"FAULT {fault.kind} in program {number} ({mode}): {fault.detail}")
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
        path = options.save / f"{fault.kind}_{options.seed}_{number}.ml"
        path.write_text(case.text, encoding="latin-1")
    else:
        print(case.text)
    sys.stdout.flush()


def _summary(counts: Counter[str]) -> str:
    groups = defaultdict(list)
    for key, count in sorted(counts.items()):
        group, name = key.split(" ", 1)
        groups[group].append(f"{name} {count}")
    groups.setdefault("faults", ["none"])
    return "\n".join(f"{group}: {', '.join(parts)}" for group, parts in groups.items())


def main() -> int:
    options = _arguments()
    mix = campaign.Mix(options.mutants, options.structures, options.specimens)
    work = partial(campaign.programs, options.seed, mix=mix, plant=options.plant)
    if options.parsers:
        work = partial(campaign.damaged_inputs, options.seed)
    numbers = range(options.first, options.first + options.count)
    batches = [numbers[at : at + campaign.BATCH] for at in range(0, len(numbers), campaign.BATCH)]
    totals: Counter[str] = Counter()
    faulty = False
    with multiprocessing.Pool(options.jobs, maxtasksperchild=20) as pool:
        for counts, faults in pool.imap(work, batches):
            totals += counts
            for number, fault in faults:
                key, faulty = f"faults {fault.kind}", True
                reducible = not options.parsers and fault.kind not in ("slow", "rejected")
                if options.minimise and reducible and not totals[key]:
                    with planted(options.plant):
                        fault = minimise(fault)
                totals[key] += 1
                _show(number, fault, options)
                if options.plant and fault.kind.endswith("-fails"):
                    print(f"{options.plant}: caught after {number - options.first + 1} programs")
                    return 1
    print(_summary(totals))
    return int(faulty)


if __name__ == "__main__":
    sys.exit(main())
