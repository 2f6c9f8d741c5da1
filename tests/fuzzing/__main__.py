"""Check random programs, and hold each report against real OCaml. Exits with 1 on any fault."""

from __future__ import annotations

import argparse
import multiprocessing
import shutil
import sys
import time
from collections import Counter, defaultdict
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from tests.fuzzing import campaign
from tests.fuzzing.faults import Fault
from tests.fuzzing.large import as_large_and_audited
from tests.fuzzing.minimiser import minimise
from tests.fuzzing.plants import PLANTS, planted
from tests.fuzzing.projects import minimiser as project_minimiser
from tests.fuzzing.projects.generator import THEMES
from tests.fuzzing.projects.tree import Project

_CAUGHT = ("-fails", "-lost", "bad-witness", "rejected")  # not a crash, as of a stale plant
_PROGRESS = 10 * campaign.BATCH  # programs to a line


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
    add(
        "--projects",
        nargs="*",
        choices=THEMES,
        metavar="THEME",
        help=f"check projects with clients instead, of all themes or some: {', '.join(THEMES)}",
    )
    add("--large", action="store_true", help="check each as a large program is, on cones")
    add("--parsers", action="store_true", help="check damaged input instead; needs no OCaml")
    add("--plant", choices=PLANTS, help="plant this bug, and stop once it is caught")
    add("--minimise", action="store_true", help="cut down the faulty programs")
    add("--save", type=Path, metavar="FOLDER", help="write each faulty program there")
    options = parser.parse_args()
    if not options.parsers and not shutil.which("ocaml"):
        parser.error("OCaml is not installed")
    return options


def _batch(options: argparse.Namespace, numbers: range) -> campaign.Findings:
    if options.parsers:
        return campaign.damaged_inputs(options.seed, numbers)
    with as_large_and_audited() if options.large else nullcontext():
        if options.projects is not None:
            return campaign.projects(options.seed, numbers, options.projects, options.plant)
        mix = campaign.Mix(options.mutants, options.structures, options.specimens)
        return campaign.programs(options.seed, numbers, mix, options.plant)


def _minimised(fault: Fault, first: bool, options: argparse.Namespace) -> Fault:
    """A project is quick to cut down, so each is. Of other programs, the first of a kind."""
    if not options.minimise or options.parsers or fault.kind in ("slow", "no-answer"):
        return fault
    with planted(options.plant), as_large_and_audited() if options.large else nullcontext():
        if isinstance(fault.case, Project):
            return project_minimiser.minimise(fault)
        return minimise(fault) if first and fault.kind != "rejected" else fault


def _show(number: int, fault: Fault, options: argparse.Namespace) -> None:
    case, name = fault.case, f"{fault.kind}_{options.seed}_{number}"
    if isinstance(case, Project):
        mode = ", ".join([case.theme, *[f"{k}={v}" for k, v in case.options.items()]])
        texts = {f"{name}/{path}": text for path, text in case.texts().items()}
        checked = " ".join(file.path for file in case.files if file.checked)
        texts[f"{name}/fault.txt"] = f"checking {checked} ({mode})\n{fault.detail}\n"
        detail = fault.detail.strip().split("\n")[-1 if "crash" in fault.kind else 0][:200]
    else:
        mode, detail = case.mode + ", deep" * case.deep, fault.detail
        texts = {f"{name}.ml": case.text}
    print(f"FAULT {fault.kind} in program {number} ({mode}): {detail}")
    for path, text in texts.items():
        if options.save:
            (options.save / path).parent.mkdir(parents=True, exist_ok=True)
            (options.save / path).write_bytes(text.encode("latin-1"))
        else:
            print(f"(* {path} *)\n{text}")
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
    numbers = range(options.first, options.first + options.count)
    batches = [numbers[at : at + campaign.BATCH] for at in range(0, len(numbers), campaign.BATCH)]
    totals: Counter[str] = Counter()
    faulty, start = 0, time.monotonic()
    with multiprocessing.Pool(options.jobs, maxtasksperchild=20) as pool:
        results = pool.imap(partial(_batch, options), batches)
        for batch, (counts, faults) in zip(batches, results, strict=True):
            totals += counts
            for number, fault in faults:
                key = f"faults {fault.kind}"
                _show(number, _minimised(fault, not totals[key], options), options)
                totals[key] += 1
                faulty += 1
                if options.plant and fault.kind.endswith(_CAUGHT):
                    print(f"{options.plant}: caught after {number - options.first + 1} programs")
                    return 1
            done, seconds = batch.stop - options.first, time.monotonic() - start
            if done % _PROGRESS == 0:
                print(f"{done} programs, {faulty} faults, {seconds:.0f} s", file=sys.stderr)
    print(_summary(totals))
    return int(faulty > 0)


if __name__ == "__main__":
    sys.exit(main())
