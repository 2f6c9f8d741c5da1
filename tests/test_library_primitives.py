"""Each primitive of the compiler and of the runtime has its real check, or an unproved one."""

from __future__ import annotations

import re
from pathlib import Path

import pytest
from library_ocaml import (
    compiler_primitives,
    needs_ocaml,
    ocaml_folder,
    run_on,
    runtime_primitives,
)
from library_signatures import FILES, library, values
from test_interpreter import compiled

import liquid
from liquid.report import FileReport
from liquid.specs.library_files import is_built_in
from tests.fuzzing.interpreting import run_program

SIGNED = {name for value in values(library()) for name in value.primitives}

# These make or change blocks of any type, or belong to objects, effects, domains and signals.
UNSIGNED = set(
    "%makeblock %setfield1 %int_as_pointer %send %sendself %sendcache"
    " %reperform %resume %runstack %dls_get %frame_pointers".split()
)
OCAML_5_ONLY = set(
    "%atomic_load %atomic_exchange %atomic_cas %atomic_fetch_add %poll %perform".split()
)

BIGSTRING = "(char, Bigarray.int8_unsigned_elt, Bigarray.c_layout) Bigarray.Array1.t"
CONTAINERS = {
    "string": ("string", "String.length", "String.init 9 (fun k -> Char.chr (250 - k))"),
    "bytes": ("bytes", "Bytes.length", "Bytes.init 9 (fun k -> Char.chr (250 - k))"),
    "bigstring": (
        BIGSTRING,
        "Bigarray.Array1.dim",
        "Bigarray.(Array1.init char c_layout 9 (fun k -> Char.chr (250 - k)))",
    ),
}
WORDS = {16: ("int", "-2", "%d"), 32: ("int32", "-2l", "%ld"), 64: ("int64", "-2L", "%Ld")}


def check(folder: Path, text: str) -> FileReport:
    (folder / "m.ml").write_text(text)
    return liquid.check(str(folder / "m.ml"), cache=False).files[0]


@needs_ocaml
def test_the_compilers_table_is_covered() -> None:
    ours = {name for name in SIGNED if name.startswith("%")}
    assert compiler_primitives() - ours <= UNSIGNED
    assert ours - compiler_primitives() <= OCAML_5_ONLY
    assert not ours & UNSIGNED


@needs_ocaml
def test_the_runtimes_names_are_known() -> None:
    """Those that take unboxed arguments can only be the second name of an `external`."""
    boxed = [name for name in runtime_primitives() if not name.endswith(("_unboxed", "_native"))]
    assert [name for name in [*boxed, *SIGNED] if not is_built_in(name)] == []


@needs_ocaml
def test_what_the_librarys_interfaces_bind_has_a_signature() -> None:
    described = {value.name for value in values(library())}
    unsigned = []
    for module, ours in FILES.items():
        interface = ocaml_folder() / f"{ours.stem}.mli"
        text = interface.read_text("latin-1") if interface.exists() else ""
        for name, primitive in re.findall(r'(?m)^external (?:\( )?([^ :]+)[^"]*"(.*?)"', text):
            if f"{module}.{name}" in described and primitive not in SIGNED:
                unsigned.append(primitive)
    assert unsigned == []


@pytest.mark.parametrize("suffix", ["", "u"])
@pytest.mark.parametrize("bits", WORDS)
@pytest.mark.parametrize(
    "access", ["string_get", "bytes_get", "bytes_set", "bigstring_get", "bigstring_set"]
)
def test_a_wide_access_needs_all_its_bytes(
    access: str, bits: int, suffix: str, tmp_path: Path
) -> None:
    (type_, length, _), (word, value, _) = CONTAINERS[access[:-4]], WORDS[bits]
    rest, argument = (word, "") if access.endswith("get") else (f"{word} -> unit", f"({value})")
    text = f'external p : {type_} -> int -> {rest} = "%caml_{access}{bits}{suffix}"\n'
    for size in bits // 8, bits // 8 - 1:
        guard = f"0 <= i && i <= {length} s - {size}"
        text += f"let within_{size} s i = if {guard} then ignore (p s i {argument})\n"
    checks = check(tmp_path, text).checks
    assert [each.status for each in checks] == ["proved", "refuted"]
    assert {(each.kind, each.unchecked) for each in checks} == {("index", suffix == "u")}


@pytest.mark.parametrize(
    "declaration",
    [
        'int -> int -> int = "%caml_string_get16u"',
        'string -> int -> unit = "%caml_string_set16"',
        'int -> bool = "%identity"',
        'int list -> int = "%field0"',
        'int -> int = "%perform"',
        'string -> int -> char = "caml_string_get" [@@noalloc]',
        'int -> int = "%of_a_later_version"',
        'int -> int -> int = "caml_obj_block"',
        'int array -> int -> int = "my_get" "caml_array_unsafe_get"',
        'int array -> (int -> int) as_one = "caml_array_get"',
    ],
)
def test_a_primitive_with_no_signature_is_never_proved(declaration: str, tmp_path: Path) -> None:
    text = (
        f"type 'a as_one = 'a\nexternal p : {declaration}\nlet f x = try Some (p x) with _ -> None"
    )
    report = check(tmp_path, text)
    assert [(each.status, each.unchecked) for each in report.checks] == [("unproved", True)]
    assert "has no signature at this type" in report.checks[0].message
    assert (report.verdict, report.assumptions) == ("unknown", ())


def test_a_constant_with_no_signature_is_unsupported(tmp_path: Path) -> None:
    report = check(tmp_path, 'external words : int array = "%sys_argv"\nlet n = 1')
    assert (report.verdict, len(report.unsupported)) == ("unknown", 1)


def test_a_stub_is_not_the_runtimes_for_its_name_alone(tmp_path: Path) -> None:
    report = check(tmp_path, 'external p : int -> int = "caml_my_stub"\nlet f x = p x')
    assert (report.verdict, report.assumptions) == ("safe", ("`p` does not fail",))


@needs_ocaml
def test_the_interpreter_reads_and_writes_as_ocaml_does(tmp_path: Path) -> None:
    text = 'external swap16 : int -> int = "%bswap16"\n'
    text += 'external swap32 : int32 -> int32 = "%bswap_int32"\n'
    text += 'external swap64 : int64 -> int64 = "%bswap_int64"\n'
    for container, (type_, _, make) in CONTAINERS.items():
        for bits, (word, value, show) in WORDS.items():
            primitive = f"%caml_{container}_{{}}{bits}u"
            text += f'external get : {type_} -> int -> {word} = "{primitive.format("get")}"\n'
            text += f"let s = {make}\n"
            read = f'let () = Printf.printf "{show} {show} " (get s 1) (swap{bits} (get s 0))\n'
            text += read
            if container != "string":
                signature = f"{type_} -> int -> {word} -> unit"
                text += f'external set : {signature} = "{primitive.format("set")}"\n'
                text += f"let () = set s 1 ({value})\n{read}"
    expected = run_on(tmp_path / "program.ml", text, "ocaml")
    outcome = run_program(compiled(text))
    assert (outcome.ending, outcome.output) == ("returned", expected.stdout), expected.stderr


GET = "external get : 'a array -> int -> 'a = \"%array_safe_get\"\n"
GUARDED = "let first a = if Array.length a > 0 then Some (get a 0) else None\n"


@pytest.mark.parametrize(
    ("rest", "interface", "verdict"),
    [
        ("", None, "unsafe"),
        (GUARDED, None, "safe"),
        (GUARDED, "val first : 'a array -> 'a option", "safe"),
        (GUARDED, "val get : int array -> int -> int", "unsafe"),
        (GUARDED, GET, "unsafe"),
    ],
)
def test_a_primitive_that_is_an_entry_is_checked_for_any_argument(
    rest, interface, verdict, tmp_path
):
    if interface:
        (tmp_path / "m.mli").write_text(interface)
    report = check(tmp_path, GET + rest)
    assert report.verdict == verdict
    assert [each.location.line for each in report.findings] == [1] * (verdict == "unsafe")


@pytest.mark.parametrize("interface", [None, "val cast : int -> string"])
def test_so_is_one_at_a_type_that_the_library_does_not_know(interface, tmp_path):
    if interface:
        (tmp_path / "m.mli").write_text(interface)
    report = check(tmp_path, 'external cast : int -> string = "%identity"\n')
    assert [each.status for each in report.checks] == ["unproved"]


@pytest.mark.parametrize(
    ("user", "verdict"),
    [("let _ = Stubs.get [| 1 |] 0", "safe"), ("let _ = [| 1 |].(0)", "unsafe")],
)
def test_a_primitive_that_no_file_of_a_program_uses_is_an_entry(user, verdict, tmp_path):
    (tmp_path / "stubs.ml").write_text(GET + "let first = [| 1 |].(0)")
    (tmp_path / "user.ml").write_text(user)
    assert [f.verdict for f in liquid.check(tmp_path, program=True).files] == [verdict, "safe"]
