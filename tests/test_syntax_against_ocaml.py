"""The parser against OCaml's own: what it accepts, how it groups, and where things are.

Our tree is printed with every parenthesis in place. OCaml must then read the same tree, apart from
locations and attributes, from the printed text as from the original.
"""

from __future__ import annotations

import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from liquid.base.diagnostics import InputError
from liquid.base.record import Record
from liquid.base.source import Source
from liquid.syntax import tree as t
from liquid.syntax.parser import parse_interface, parse_program
from tests.test_syntax_printer import UnsupportedError, show

pytestmark = pytest.mark.skipif(not shutil.which("ocaml"), reason="OCaml is not installed")

SAMPLES = int(os.environ.get("LIQUID_SYNTAX_SAMPLES", "1500"))

# For each text, prints `error`, or a digest of its tree and the places of its expressions and
# patterns. Spellings that our tree does not keep are normalised.
ORACLE = r"""
#directory "+compiler-libs";;
#load "ocamlcommon.cma";;
open Parsetree
open Ast_mapper
let places = Buffer.create 16
let note (l : Location.t) =
  Printf.bprintf places " %d-%d" l.loc_start.pos_cnum l.loc_end.pos_cnum
let constant _ = function
  | Pconst_string (s, _, _) -> Pconst_string (s, Location.none, None)
  | Pconst_integer (s, (None | Some ('l' | 'L' | 'n') as suffix)) ->
    let open Misc.Int_literal_converter in
    Pconst_integer ((match suffix with
      | None -> string_of_int (int s)
      | Some 'l' -> Int32.to_string (int32 s)
      | _ -> Int64.to_string (int64 s)), suffix)
  | c -> c
let pat m p =
  note p.ppat_loc;
  let p = default_mapper.pat m p in
  match p.ppat_desc with
  | Ppat_record (fields, _) -> { p with ppat_desc = Ppat_record (fields, Closed) }
  | Ppat_interval (a, b) -> { p with ppat_desc = Ppat_interval (min a b, max a b) }
  | _ -> p
let rec module_type m t =
  match t.pmty_desc with
  | Pmty_with (base, first :: (_ :: _ as rest)) ->
    module_type m Ast_helper.Mty.(with_ (with_ base [first]) rest)
  | _ -> default_mapper.module_type m t
let mapper = { default_mapper with
  constant; pat; module_type;
  location = (fun _ _ -> Location.none);
  attributes = (fun _ _ -> []);
  expr = (fun m e -> note e.pexp_loc; default_mapper.expr m e);
  open_declaration = (fun m o ->
    { (default_mapper.open_declaration m o) with popen_override = Fresh });
  type_declaration = (fun m d ->
    let plain (t, (variance, _)) = t, (variance, Asttypes.NoInjectivity) in
    default_mapper.type_declaration m { d with ptype_params = List.map plain d.ptype_params });
  value_description = (fun m v ->
    let pval_prim = List.filteri (fun i _ -> i = 0) v.pval_prim in
    default_mapper.value_description m { v with pval_prim });
  structure = (fun m items -> default_mapper.structure m (List.filter
    (function { pstr_desc = Pstr_attribute _ } -> false | _ -> true) items));
  signature = (fun m items -> default_mapper.signature m (List.filter
    (function { psig_desc = Psig_attribute _ } -> false | _ -> true) items)) }
let digest tree = Digest.to_hex (Digest.string (Marshal.to_string tree [No_sharing]))
let () =
  ignore (Warnings.parse_options false "-a");
  Warnings.parse_alert_option "-all";
  for _ = 1 to read_int () do
    let lexbuf = Lexing.from_string (really_input_string stdin (read_int ())) in
    Buffer.clear places;
    match
      if Sys.argv.(1) = "mli" then digest (mapper.signature mapper (Parse.interface lexbuf))
      else digest (mapper.structure mapper (Parse.implementation lexbuf))
    with
    | tree -> print_endline (tree ^ Buffer.contents places)
    | exception _ -> print_endline "error"
  done
"""


def ask_ocaml(texts: list[bytes], suffix: str, folder: Path) -> list[list[str]]:
    script = folder / "oracle.ml"
    script.write_text(ORACLE)
    request = b"%d\n" % len(texts) + b"".join(b"%d\n%s" % (len(text), text) for text in texts)
    done = subprocess.run(["ocaml", script, suffix], input=request, capture_output=True, check=True)
    return [line.split() for line in done.stdout.decode().splitlines()]


def places(node: object) -> Iterator[str]:
    """The spans of the expressions and patterns, but for those that OCaml makes up differently."""
    if isinstance(node, tuple):
        for child in node:
            yield from places(child)
    elif isinstance(node, Record):
        if isinstance(node, t.Expr | t.Pattern) and not isinstance(node, MADE_UP):
            yield f"{node.span.start}-{node.span.end}"
        for field in node.__match_args__:
            if field not in ("span", "bindings") or isinstance(node, t.Let):
                yield from places(getattr(node, field))


MADE_UP = (t.Typed, t.PTyped, t.PTuple, t.ArrayLiteral, t.Unsupported)


def disagreements(texts: list[bytes], suffix: str, folder: Path) -> tuple[list[str], int]:
    """Where the parsers differ, and how many trees were compared."""
    found = []
    pairs = []
    for text, answer in zip(texts, ask_ocaml(texts, suffix, folder), strict=True):
        source = Source("sample", text)
        try:
            items = parse_program(source).items if suffix == "ml" else parse_interface(source)
        except InputError as error:
            if answer != ["error"]:
                found.append(f"only OCaml accepts {text[:300]!r}: {error}")
            continue
        if answer == ["error"]:
            found.append(f"only we accept {text[:300]!r}")
            continue
        try:
            pairs.append((text, answer[0], " ;; ".join(map(show, items)).encode("latin-1")))
        except UnsupportedError:
            continue
        if misplaced := set(places(items)) - set(answer):
            found.append(f"OCaml has nothing at {sorted(misplaced)[:3]} in {text[:300]!r}")
    again = ask_ocaml([printed for _, _, printed in pairs], suffix, folder)
    for (text, digest, printed), answer in zip(pairs, again, strict=True):
        if answer[0] != digest:
            found.append(f"{text[:300]!r} is not {printed[:300]!r}")
    return found, len(pairs)


@pytest.mark.parametrize("suffix", ["ml", "mli"])
def test_standard_library(suffix: str, tmp_path: Path) -> None:
    library = Path(subprocess.check_output(["ocamlc", "-where"], text=True).strip())
    texts = [path.read_bytes() for path in sorted(library.glob(f"*.{suffix}"))]
    if not texts:
        pytest.skip("OCaml's library sources are not installed")
    found, compared = disagreements(texts, suffix, tmp_path)
    assert found == []
    assert compared > 0.8 * len(texts)


# Templates with no regard for precedence: each capital is replaced by a phrase of that sort.
OPERATORS = "+ - * / mod ** lsl @ ^ :: = < != || && or & := |> +. -. , ; ## % += <- $"
TEMPLATES = {
    "E": [
        "x ¦ f ¦ 1 ¦ 2.5 ¦ 'c' ¦ \"s\" ¦ A ¦ M.y ¦ M.A ¦ () ¦ [] ¦ `a ¦ true ¦ ( + ) ¦ 0xFl",
        " ¦ ".join(f"E {operator} E" for operator in OPERATORS.split())
        + """ ¦ E E ¦ f E E ¦ A E ¦ `a E ¦ - E ¦ -. E ¦ + E ¦ !E ¦ ~- E ¦ (E) ¦ (E : T)
        ¦ begin E end
        ¦ if E then E ¦ if E then E else E ¦ let B in E ¦ let rec B and B in E ¦ fun R -> E
        ¦ fun R R : T -> E ¦ function P -> E ¦ match E with P -> E | P when E -> E ¦ E;
        ¦ try E with | P -> E ¦ while E do E done ¦ for i = E downto E do E done ¦ assert E
        ¦ lazy E ¦ E.(E) ¦ E.[E] ¦ E.{E} ¦ E.(E) <- E ¦ E.a ¦ E.M.a <- E ¦ E.%(E) ¦ E.M.%{E} <- E
        ¦ [E] ¦ [E; E;] ¦ [|E|] ¦ {a = E; b} ¦ {E with M.a : T = E} ¦ M.(E) ¦ M.[E] ¦ M.{a = E}
        ¦ f ~a:E ?b ¦ f ?a:E ~b E ¦ E [@a] ¦ let open M in E ¦ let module M = U in E
        ¦ let exception A of T in E ¦ let* P = E and+ x in E ¦ fun[@a] x -> E ¦ E#m ¦ [%e x]
        ¦ (E :> T) ¦ if%e E then E ¦ (object method m = E end) ¦ (module U) ¦ new c
        ¦ begin%e E end ¦ E;%e E ¦ (match E with P -> .) ¦ ? E ¦ ( :: ) (E, E) ¦ E.%[E; E]""",
    ],
    "P": [
        "x ¦ _ ¦ 1 ¦ -1 ¦ 'a'..'z' ¦ A ¦ `a ¦ () ¦ [] ¦ M.A ¦ \"s\" ¦ -1.5",
        """P | P ¦ P, P ¦ P :: P ¦ P as y ¦ A P ¦ `a P ¦ lazy P ¦ exception P ¦ (P) ¦ (P : T)
        ¦ [P; P] ¦ [|P|] ¦ {a = P; b; _} ¦ {a : T} ¦ M.(P) ¦ M.[P] ¦ P [@a]""",
    ],
    "R": ["x ¦ ~a ¦ ?a ¦ (type a b) ¦ ()", "P ¦ ~a:P ¦ ?(a = E) ¦ ?a:(P : T = E) ¦ ~(a : T)"],
    "B": ["x = E", "f R = E ¦ f R R : T = E ¦ P = E ¦ x : T = E ¦ x : 'a. T = E ¦ ( >>= ) R = E"],
    "T": [
        "int ¦ 'a ¦ _ ¦ M.t",
        """T -> T ¦ T * T ¦ T list ¦ (T, T) t ¦ (T) ¦ a:T -> T ¦ ?a:T -> T ¦ T as 'a ¦ T [@a]
        ¦ [ `a of T | `b ] ¦ [> `a ] ¦ [< `a | `b of T > `a ] ¦ < m : T; .. >""",
    ],
    "U": ["M ¦ M.N", "struct I end ¦ U (U) ¦ U () ¦ (U : S) ¦ functor (X : S) -> U"],
    "S": [
        "X ¦ sig end",
        """sig val x : T type t module M : S end ¦ S -> S ¦ functor (X : S) () -> S ¦ (S)
        ¦ S with type t = T ¦ S with type 'a t := T and module M = N ¦ module type of U""",
    ],
    "I": [
        "let B",
        """let B ¦ let B and B ¦ ;; E ¦ ;; E ¦ ;; E ¦ ;; E ¦ I I ¦ I ;; I ¦ I [@@a] ¦ type 'a t = T
        ¦ type t = A | X of T * T and +'a u = private {mutable a : T; b : 'a. T} ¦ open U
        ¦ type nonrec t = T = | A of {a : T} | X : T -> T ¦ exception A of T ¦ exception A = M.A
        ¦ external f : T = "p" ¦ module M (X : S) : S = U ¦ module type X = S ¦ include U
        ¦ type t = A [@a] | X ¦ let%e B ¦ open! U ¦ [@@@a] ¦ module type X ¦ module rec M : S = U
        ¦ class type c = object method m : T end ¦ class c : T -> d = fun R -> d
        ¦ class c R = object (s) inherit d E val x = E initializer E end ¦ type t += A""",
    ],
}


def phrase(sort: str, depth: int, rng: random.Random) -> str:
    leaves, branches = TEMPLATES[sort]
    template = rng.choice((branches if rng.random() < depth * 0.45 else leaves).split("¦")).strip()
    return "".join(f"{phrase(c, depth - 1, rng)}" if c in TEMPLATES else c for c in template)


def test_random_programs(tmp_path: Path) -> None:
    rng = random.Random(1)
    texts = [phrase("I", rng.randint(3, 4), rng).encode() for _ in range(SAMPLES)]
    found, compared = disagreements(texts, "ml", tmp_path)
    assert found == []
    assert compared > SAMPLES / 3


FRAGMENTS = r"""
    (* *) (*) ( ) " \ ' '' 'a' '\n' '\065' '\o101' '\x41' '\300' '"' {| |} {a| |a} x x' A _
    0 1 9 . e 0x 0b 0o f l L n p - + * ~ ? : ! # < > | [ ] [| |] ; = &
    \u{e9} \u{d800} \256 \q 4611686018427387904
"""


def test_random_lexemes(tmp_path: Path) -> None:
    rng = random.Random(2)
    fragments = [*FRAGMENTS.split(), " ", " ", "\n", "\r\n", "\r"]
    texts = []
    for _ in range(SAMPLES * 2):
        frame = rng.choice(["f %s", "f %s y", '"%s"', "(* %s *) x", "1%s", "'%s'"])
        texts.append((frame % "".join(rng.choices(fragments, k=rng.randint(1, 4)))).encode())
    found, compared = disagreements(texts, "ml", tmp_path)
    assert found == []
    assert compared > SAMPLES / 2
