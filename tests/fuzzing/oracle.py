"""Running many programs in one `ocaml`, and reading what became of each."""

from __future__ import annotations

import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cache
from pathlib import Path

from liquid.report import CheckResult
from liquid.typed.types import Type, TypeDecl
from tests.fuzzing.shapes import Table

RUNS = 150  # of each program; a long run counts as several
SECONDS = 60  # for a batch
# The exception that each kind of check raises, as the harness's `kind_of` names it.
RAISES = {kind: kind for kind in ("assert", "match", "divisor", "index")}
RAISES |= dict.fromkeys(("range", "size", "argument"), "library")

_HARNESS = Path(__file__).with_name("harness.ml")
_ARCHIVE = "harness.cma"
_QUIET = "-w", "-a", "-alert", "-all"
_UNCHECKED = re.compile(r"\b(Array|String|Bytes|Char)\.unsafe_(get|set|blit|fill|chr)\b")
_UNCHECKED_PRIMITIVES = {
    r'("%caml_\w+(?:16|32|64))u"': r'\1"',
    r'"%caml_ba_unsafe_': '"%caml_ba_',
    r'("%[a-z]+)_unsafe_': r"\1_safe_",
}
_FORMAT = re.compile(r'"[^"]*"')
_PATH = re.compile(r"(?:[A-Z]\w*\.)+\w+")
_NAME = re.compile(r"[\w.']+")
_BRANCH = re.compile(r'"(?:[^"\\]|\\.)*"|(\b(?:do|if)\b|^ *\| [^\n]*?->)', re.M)
_TEST = re.compile(r"(?s)\(\*\?(.*?)\*\)")

_Edit = tuple[int, int, int, str]  # an offset, two ranks among those there, and what to insert


def driven(
    number: int,
    text: str,
    checks: Sequence[CheckResult],
    entries: Mapping[str, Type],
    guarded: Container[TypeDecl],
) -> str:
    """Calls the entries. For each place that fails it prints the place, whether the run was
    `ideal`, `wrapped` or `unordered`, and the run. A place is the index of a check, `line:N` for a
    match, `spec` for an annotation's test, or `nowhere:KIND` for a failure at no check."""
    table = Table(guarded)
    values = "; ".join(f"{table.number(t)}, Obj.repr M.({name})" for name, t in entries.items())
    names = "; ".join(f'"{name}"' for name in entries)
    return (
        f"let () = Harness.drive {number} {RUNS} {table} [{names}] (fun () ->\n"
        f'let module M = struct open Harness.Watched\n# 1 "program"\n'
        f"{instrument(text, dict(enumerate(checks)))}\n"
        f"end in [{values}])"
    )


def replayed(number: int, text: str, setup: str, call: str) -> str:
    """Runs a witness on the program as it is written, and prints the kind of its failure."""
    return (
        f'let () = Printf.eprintf "@@ {number} %s\\n%!" (try let module M = struct\n'
        f"{setup}\n;;\n{text}\n;;\nlet _ = ({call}) end in"
        ' "returned" with error -> Harness.kind_of error ^ " " ^ Printexc.to_string error)'
    )


def tested(
    number: int, text: str, setup: str, call: str, check: CheckResult, entries: Container[str]
) -> str:
    """Runs a witness with the annotations' tests, and prints the first breach, if there is one."""
    outside = "; ".join(f'"{word}"' for word in re.findall(r"\w+", call))
    edits = _invariant_test(text, check)
    if edits:
        call = _NAME.sub(lambda n: f"(Harness.observed {n[0]})" if n[0] in entries else n[0], call)
    return (
        f'let () = Harness.(breach := ""; outside := [{outside}]; unpacked := []);\n'
        f"(try let module M = struct\n{setup}\n;;\n{_edited(text, edits)}\n;;\n"
        f"let _ = Harness.pack (); ({call}) end in ()"
        f' with _ -> ()); Printf.eprintf "@@ {number} %s.\\n%!" !Harness.breach'
    )


def has_tests(text: str) -> bool:
    return bool(_TEST.search(text))


def printed(number: int, text: str) -> str:
    """Runs the top level, and prints what it gave to `print_string`."""
    return (
        "let () = let output = Buffer.create 9 in let print_string = Buffer.add_string output in\n"
        f"(try let module M = struct\n{text}\nend in () with _ -> ());\n"
        f'Printf.eprintf "@@ {number} %s\\n%!" (Buffer.contents output)'
    )


def run(phrases: Sequence[str], support: tuple[Path, ...] = ()) -> dict[int, list[str]]:
    """The lines that each phrase printed after its number. One that OCaml rejects prints none.

    The phrases can use the harness, and the modules of the `support` files.
    """
    script = _UNCHECKED.sub(r"\1.\2", "\n;;\n".join([*phrases, ""]))
    for unchecked, checked in _UNCHECKED_PRIMITIVES.items():
        script = re.sub(unchecked, checked, script)
    with tempfile.TemporaryDirectory() as folder:
        for name, data in _compiled((_HARNESS, *support)).items():
            Path(folder, name).write_bytes(data)
        try:
            output = subprocess.run(
                ["ocaml", "-noinit", "-noprompt", *_QUIET, _ARCHIVE],
                input=script.encode(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=folder,
                timeout=SECONDS,
                check=True,
            ).stderr
        except (subprocess.TimeoutExpired, subprocess.CalledProcessError):
            if len(phrases) == 1:
                return {}
            return {n: lines for each in phrases for n, lines in run([each], support).items()}
    lines = defaultdict(list)
    for number, line in re.findall(r"@+ (\d+) (.*)", output.decode("latin-1")):
        lines[int(number)].append(line)
    return dict(lines)


@cache
def _compiled(sources: tuple[Path, ...]) -> dict[str, bytes]:
    """The archive and its interfaces. Compiling them takes longer than most runs do."""
    with tempfile.TemporaryDirectory() as folder:
        copies = [shutil.copy(each, folder) for each in sources]
        subprocess.run(["ocamlc", *_QUIET, "-a", "-o", _ARCHIVE, *copies], cwd=folder, check=True)
        return {each.name: each.read_bytes() for each in Path(folder).glob("*.cm[ai]")}


def instrument(text: str, checks: Mapping[int, CheckResult]) -> str:
    """Wraps each check in a `site`, and spends fuel at each branch and iteration. No line moves."""
    edits = [(each.end(), 1, 0, " Harness.tick ();") for each in _BRANCH.finditer(text) if each[1]]
    for index, check in checks.items():
        at, start = check.location, _offset(text, check)
        source = text[start : start + at.length]
        is_expression = not _FORMAT.fullmatch(source) and not source.startswith("external ")
        if check.kind not in ("match", "spec") and is_expression:
            site = f'"{index}" "{RAISES[check.kind]}" {str(check.unchecked).lower()}'
            # A library function that is only named must stay polymorphic.
            before, after = ("fun it -> ", " it") if _PATH.fullmatch(source) else ("", "")
            edits.append((start, 2, -at.length, f"({before}Harness.site {site} (fun () -> "))
            edits.append((start + at.length, 0, 0, f"{after}))"))
    return _edited(text, edits)


def _invariant_test(text: str, check: CheckResult) -> list[_Edit]:
    """Tests the value that is written or built at the check: at once if it is immutable, and
    otherwise whenever the client has control."""
    if check.kind != "spec" or "(*@ invariant" not in text:
        return []
    start = _offset(text, check)
    end = start + check.location.length
    written = re.match(r"\(*(\w+)\.\w+ <-", text[start:end])
    holds = f"invariant {written[1] if written else 'it'}"
    deferred = f"Harness.unpacked := (fun () -> {holds}) :: !Harness.unpacked"
    test = deferred if "mutable" in text else f"Harness.ensures ({holds})"
    return [(start, 0, 0, "(let it = "), (end, 0, 0, f" in {test}; it)")]


def _offset(text: str, check: CheckResult) -> int:
    starts = [0, *[each.end() for each in re.finditer("\n", text)]]
    return starts[check.location.line - 1] + check.location.column


def _edited(text: str, edits: Sequence[_Edit]) -> str:
    """With the insertions, and with the annotations' tests out of their comments."""
    text = _TEST.sub(r"   \1  ", text)
    for offset, _, _, insertion in sorted(edits, reverse=True):
        text = text[:offset] + insertion + text[offset:]
    return text
