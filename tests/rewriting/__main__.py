"""Rewrite safe test programs, and print how many proofs survive each kind of rewrite.

Exits with 1 if a rewritten program does not type, or if fewer than 95% of the proofs survive.
"""

from __future__ import annotations

import argparse
import shutil
import sys
from collections import Counter
from pathlib import Path

from tests.rewriting.sampling import (
    KINDS,
    SURVIVAL,
    Rewritten,
    checked,
    is_well_typed,
    safe_programs,
    sample,
)


def _save(rewritten: Rewritten, folder: Path, number: int) -> Path:
    """Writes the program, and copies its side files."""
    original = rewritten.original.path
    stem = f"{rewritten.kind}_{original.parent.name}_{original.stem}_{number}".replace("-", "_")
    folder.mkdir(parents=True, exist_ok=True)
    for file in original.parent.glob(f"{original.stem}.*"):
        shutil.copy(file, folder / f"{stem}{file.suffix}")
    path = folder / f"{stem}.ml"
    path.write_text(rewritten.text, "latin-1")
    return path


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.rewriting", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0)
    add("--count", type=int, default=200, help="how many programs")
    add("--only", choices=KINDS, action="append", metavar="KIND", help=", ".join(KINDS))
    add("--save", type=Path, metavar="DIR", help="write there those that lost their proof")
    args = parser.parse_args()

    kinds = args.only or list(KINDS)
    tried, survived, ill_typed = Counter(), Counter(), 0
    rewrites = sample(safe_programs(), args.seed, kinds)
    for number, (rewritten, report) in enumerate(checked(rewrites, args.count)):
        tried[rewritten.kind] += 1
        if report.verdict == "safe":
            survived[rewritten.kind] += 1
            continue
        ill_typed += not is_well_typed(report)
        saved = f" ({_save(rewritten, args.save, number)})" if args.save else ""
        print(f"{report.verdict}: {rewritten}{saved}", flush=True)
    rows = [(kind, survived[kind], tried[kind]) for kind in kinds]
    for kind, kept, total in *rows, ("all", survived.total(), tried.total()):
        print(f"{kind:24} {kept:4} of {total:<4} {kept / max(total, 1):6.1%}")
    return int(ill_typed > 0 or survived.total() < SURVIVAL * tried.total())


if __name__ == "__main__":
    sys.exit(main())
