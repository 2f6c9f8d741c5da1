"""The library's signatures also serve the compiler's front end."""

import json

import library_names
import pytest
from library_ocaml import needs_ocaml, ocaml_version
from library_signatures import identifier

from liquid import cli
from liquid.driver.results import NO_RACES

PRELUDE = """let table = Array.make 4 0
type _ Effect.t += Pause : unit Effect.t | Ask : int Effect.t | Put : int array -> unit Effect.t
open Effect
open Effect.Deep
"""

# Each is safe with the first text in place of `?`, and not with the second.
TWINS = [
    ("try table.(perform Ask ?) with effect Ask, k -> continue k 9", "land 3", ""),
    (
        "let at = ref 0 in"
        " try let i = !at in perform Pause; if 0 <= i && i < 4 then table.(?) else 0"
        " with effect Pause, k -> at := 9; continue k ()",
        "i",
        "!at",
    ),
    (
        "try let a = [| 0 |] in perform (Put ?); table.(a.(0))"
        " with effect Put a, k -> Array.iteri (fun i _ -> a.(i) <- 9) a; continue k ()",
        "[| 0 |]",
        "a",
    ),
    (
        "let get (type a) (Equal : (a, int) Type.eq) (i : a) = table.(i ?) in get Equal 9",
        "land 3",
        "",
    ),
    (
        "let open Bigarray in fun (type l) (a : (int, int_elt, l) Array1.t) ->"
        " if Array1.dim a = 0 then 0"
        " else match Array1.layout a with C_layout -> a.{0} | Fortran_layout -> a.{?}",
        "1",
        "0",
    ),
    (
        "let at = ref 0 in"
        " (object method go = ignore (Domain.spawn (fun () -> at := ?)) end)#go;"
        " at := 0; table.(!at)",
        "3",
        "9",
    ),
]


def report_on(text, tmp_path, capsys):
    (path := tmp_path / "given.ml").write_text(text)
    cli.run(["check", "--format", "json", "--front-end", "ocaml", str(path)])
    (report,) = json.loads(capsys.readouterr().out)["files"]
    assert report["errors"] == report["unsupported"] == []
    return report


@needs_ocaml
def test_no_value_is_foreign(tmp_path, capsys):
    names = library_names.installed()
    inner = {f"{path}.{name}" for path, kind, name in names if kind in ("functor", "signature")}
    paths = [
        f"{path}.{identifier(name)}"
        for path, kind, name in sorted(names)
        if kind == "val" and path not in inner
    ]
    text = 'external stub : int -> int = "stub"\nlet () = ignore stub\n'
    for start in range(0, len(paths), 40):  # under `if false`, so that no failing run is sought
        text += f"let () = if false then (ignore {'; ignore '.join(paths[start : start + 40])})\n"
    assert report_on(text, tmp_path, capsys)["assumptions"] == ["`stub` does not fail", NO_RACES]


@needs_ocaml
@pytest.mark.parametrize(("body", "right", "wrong"), TWINS, ids=range(len(TWINS)))
def test_effects_equations_and_domains(body, right, wrong, tmp_path, capsys):
    if ocaml_version() < (5, 3):
        pytest.skip("this OCaml has no syntax for effects")
    for hole, failing in (right, []), (wrong, ["index"]):
        report = report_on(f"{PRELUDE}let f () = {body.replace('?', hole)}\n", tmp_path, capsys)
        assert [each["kind"] for each in report["checks"] if each["status"] != "proved"] == failing
