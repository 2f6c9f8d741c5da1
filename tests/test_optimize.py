"""`liquid optimize`, from its command line to OCaml's compilers.

In the programs, a line that ends with `(* removed *)` must lose all its checks, and no other line
may change.
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from library_ocaml import run_in, run_on
from test_library_benchmarks import BENCHMARKS, driven

from liquid import cli
from liquid.tools.optimize import rewriting

needs_ocamlopt = pytest.mark.skipif(not shutil.which("ocamlopt"), reason="ocamlopt is missing")
GUARDED = "let first a = if Array.length a > 0 then a.(0) else 0"
CONTROL = f"\n{GUARDED} (* removed *)\n"


@pytest.fixture
def optimize(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, *flags, **beside):
        for suffix, content in beside.items():
            Path(f"given.{suffix}").write_text(content)
        Path("given.ml").write_bytes(text if isinstance(text, bytes) else text.encode())
        status = cli.run(["optimize", "given.ml", "-o", "out.ml", *flags])
        printed = capsys.readouterr()
        assert status == 0, printed.err
        result, stamp = Path("out.ml").read_bytes().rsplit(b"(* Written by liquid optimize;", 1)
        assert stamp.count(b"\n") == 1
        if not Path("given.ml").read_bytes().endswith(b"\n"):  # the stamp has a line of its own
            result = result.removesuffix(b"\n").removesuffix(b"\r")
        return result if isinstance(text, bytes) else result.decode(), printed.out

    return run


def assert_marked_lines_change(text, result):
    for old, new in zip(text.split("\n"), result.split("\n"), strict=True):
        if old.endswith("(* removed *)"):
            assert new != old and not re.search(r"[a-z)]\.[(\[{]|\.[gs]et ", new), new
        else:
            assert new == old


def outcome(folder, text, *flags):
    built = run_on(folder / "program.ml", text, "ocamlopt", *flags, "-o", "program")
    assert built.returncode == 0, built.stderr
    run = run_in(folder, "./program")
    return run.returncode, run.stdout, run.stderr


TRAPS = {
    "an assertion": "let f a i = assert (0 <= i && i < Array.length a); a.(i)",
    "an assertion in a helper": """
let valid a i = assert (0 <= i && i < Array.length a)
let f a i = valid a i; a.(i)""",
    "an effect that -noassert drops": """
let f () = let a = [|1|] and i = ref 5 in assert (i := 0; true); a.(!i)""",
    "an effect that only -noassert drops": """
let f () = let a = [|1|] and i = ref 0 in assert (i := 5; true); a.(!i)""",
    "a check in an assertion": "let f a i = assert (ignore a.(i); true); a.(i)",
    "assert false": """
let f a i = if i < 0 || i >= Array.length a then assert false; a.(i) (* removed *)
let g a i = if i < 0 || i >= Array.length a then assert List.(false); a.(i)""",
    "an exported val": """
(*@ val get : a:'a array -> {i:int | 0 <= i && i < len a} -> 'a *)
let get a i = a.(i)
let use () = get [|1|] 0""",
    "a false val": """
(*@ val index : int -> {v:int | v = 0} *)
let index x = x
let index x = [|1|].(index x)""",
    "a val that narrows a type": """
(*@ val f : int -> int -> int *)
let f x y = [|1|].(if x < y || x >= y then 0 else 9)""",
    "an invariant that a caller can break": """
type t = { mutable at : int; items : int array }
(*@ invariant t(r) : 0 <= r.at && r.at < len r.items *)
let peek r = r.items.(r.at)""",
    "an invariant that a signature repeats": """
module M : sig type t = { at : int; items : int array } val peek : t -> int end = struct
  type t = { at : int; items : int array }
  (*@ invariant t(r) : 0 <= r.at && r.at < len r.items *)
  let peek r = r.items.(r.at)
end""",
    "an invariant that an exception brings in": """
type t = { at : int; items : int array }
(*@ invariant t(r) : 0 <= r.at && r.at < len r.items *)
exception E of t
let f g = try g () with E r -> r.items.(r.at)""",
    "an invariant of the elements of a set": """
type t = { mutable at : int; items : int array }
(*@ invariant t(r) : 0 <= r.at && r.at < len r.items *)
module S = Set.Make (struct type nonrec t = t let compare _ _ = 0 end)
let all = S.singleton { at = 0; items = [|1|] }
let peek () = let r = S.choose all in r.items.(r.at)""",
    "an invariant that is not proved": """
module M : sig type t val make : int -> t val peek : t -> int end = struct
  type t = { at : int; items : int array }
  (*@ invariant t(r) : 0 <= r.at && r.at < len r.items *)
  let make at = { at; items = [|1|] }
  let peek r = r.items.(r.at)
end""",
    "an unproved unsafe operation": "let f a i = ignore (Array.unsafe_get a i); a.(i)",
    "what one yields": "let f i = [|7; 8|].(Array.unsafe_get [|0; 1|] i)",
    "one that rests on an assertion": """
let f a i = assert (0 <= i && i < Array.length a); Array.unsafe_set a i 0; a.(i)""",
    "a proved one": """
let f i = if i = 0 || i = 1 then [|7; 8|].(Array.unsafe_get [|0; 1|] i) else 0 (* removed *)""",
    "a check that stays": """
let f a i =
  let x = a.(i) in
  a.(i) <- x + 1 (* removed *)""",
    "overflow": "let f a i = if i >= 0 && i + 1 < Array.length a then a.(i + 1) else 0",
    "order": "let f x y = [|1|].(if x < y || x >= y then 0 else 9)",
    "a handled check": "let f a i = try a.(i) with Invalid_argument _ -> 0",
    "what follows its handler": "let f a i = (try ignore a.(i) with _ -> ()); a.(i)",
    "unknown code that writes": """
external touch : int ref -> unit = "touch"
let f () = let i = ref 0 in touch i; [|1|].(!i)""",
    "an exported ref": "let i = ref 0\nlet f () = [|1|].(!i)",
    "an exported helper": "let get a i = a.(i)\nlet f () = get [|1|] 0",
    "the arguments of the process": "let name () = Sys.argv.(0)",
    "dead code": "let f a i = if i < i then a.(i) else 0",
    "memory that runs out": """
module M : sig type t val make : unit -> t val grow : t -> unit val last : t -> int end = struct
  type t = { mutable size : int; mutable items : int array }
  let make () = { size = 1; items = [|0|] }
  let grow v = v.size <- 1000000000000; v.items <- Array.make 1000000000000 0
  let last v = v.items.(v.size - 1)
end""",
    "a stack that runs out": """
let value r = !r
let f r =
  let i = ref 0 in
  try i := 9; let x = value r in i := 0; x with Stack_overflow -> [|1|].(!i)""",
    "an exported functor that its file applies": """
module F (X : sig val i : int end) = struct
  let f () = [|1|].(X.i)
  let g a = if 0 <= X.i && X.i < Array.length a then a.(X.i) else 0 (* removed *)
end
module M = F (struct let i = 0 end)""",
    "a helper of one": """
open struct let get i = [|1|].(i) end
module F (X : sig val i : int end) = struct let x = get X.i end
module M = F (struct let i = 0 end)""",
    "one that is applied twice": """
open struct let count = ref (-1) end
module F () = struct let () = incr count let x = [|1|].(!count) end""",
    "one that is never applied": """
open struct let n = read_int () end
let f () = [|1|].(n)
module F () = struct let () = if n <> 0 then failwith "n" end""",
    "a proof in one copy only": """
open struct module F (X : sig val i : int end) = struct let f () = [|1|].(X.i) end end
module A = F (struct let i = 0 end)
module B = F (struct let i = 1 end)""",
    "a proof in every copy": """
open struct module F (X : sig val i : int end) = struct
  let f () = [|1; 2|].(X.i) (* removed *)
end end
module A = F (struct let i = 0 end)
module B = F (struct let i = 1 end)""",
    "a copy with another Array": """
open struct module F (Array : sig val get : int array -> int -> int end) = struct
  let f () = [|1|].(0)
end end
module A = F (Array)
module B = F (struct let get _ i = i end)""",
    "the program's own Array": """
module N = struct
  module Array = struct let get _ i = i let unsafe_get _ _ = 9 end
  let f () = [|1|].(0)
end""",
    "no name for the twin": """
module N = struct
  module Array = struct include Array let unsafe_get _ _ = 9 end
  module Stdlib = struct module Array = Array end
  let f () = [|1|].(0)
end""",
    "operators that are accesses": """
external ( .%() ) : 'a array -> int -> 'a = "%array_safe_get"
external ( .%()<- ) : 'a array -> int -> 'a -> unit = "%array_safe_set"
external ( +! ) : 'a array -> int -> 'a = "%array_safe_get"
external ( mod ) : 'a array -> int -> 'a = "%array_safe_get"
let f () = let a = [|1|] in a.%(0) <- a.%(0); (a +! 0) + (a mod 0) + ( mod ) a 0""",
    "an access with labels of its own": """
external put : int array -> at:int -> int -> unit = "%array_safe_set"
let f () = let a = [|5; 5|] in let g = put a 1 in g 0; a""",
    "what an unproved wide read yields": """
external wide : string -> int -> int = "%caml_string_get16u"
let table = Array.make 65536 0
let f s i = table.(wide s i)
let g s i = ignore (wide s i); s.[i]""",
    "a name that is also a label": """
open Array
let h () = (fun ~get -> get [|1|] 0) ~get""",
    "operands whose order shows": """
let f () = (print_string "a"; [|1|]).(print_string "i"; 0)
let g () = let r = ref [|1|] in let swap () = r := [|2|]; 0 in !r.(swap ())""",
    "a partial application": """
let any = Array.get [|1|]
let each () = List.map (Array.get [|1; 2|]) [0; 1] (* removed *)""",
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_removal_does_not_rest_on(name, optimize):
    text = TRAPS[name] + CONTROL
    assert_marked_lines_change(text, optimize(text)[0])


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("let o = [%extension]", "line 1 of given.ml is not supported"),
        ("let t = Thread.create ignore ()", "`Thread.create` in line 1 lets other code write"),
        ("let f x = Obj.set_field x 0 x", "`Obj.set_field` in line 1 can make a value"),
        ("let c : char = Obj.magic 300", "`Obj.magic` in line 1 can make a value"),
        ('external cut : int array -> int -> unit = "caml_obj_truncate" let f = cut', "`cut`"),
        ('external make : int -> int -> int array = "caml_obj_block" let f = make', "`make`"),
        ('external fake : int -> int array = "caml_int_as_pointer" let f = fake', "`fake`"),
        (
            "let f r = match r with { contents = [] } -> 0 | _ when r := []; false -> 1"
            " | { contents = x :: _ } -> x",
            "the match in line 1 is not proved",
        ),
        ("let f n = Char.unsafe_chr n", "`Char.unsafe_chr` in line 1 is not proved"),
        ("let f i = Array.unsafe_get [|'a'|] i", "`Array.unsafe_get` in line 1 is not proved"),
    ],
)
def test_some_code_keeps_every_check(text, why, optimize):
    result, printed = optimize(text + CONTROL)
    assert result == text + CONTROL
    assert f"given.ml:2:41: kept: {why}" in printed


def test_a_neighbour_may_be_the_array_module(optimize):
    Path("array.ml").write_text("include Stdlib.Array let length _ = 1")
    result, printed = optimize(GUARDED)
    assert result == GUARDED and "array.ml takes the place of the library's `Array`" in printed


HELPED = "let get a i = a.(i) (* removed *)\nlet f () = get [|1|] 0\nlet g a = a.(0)\n"


def test_named_entries_narrow_the_callers_but_leave_the_rest_alone(optimize):
    result, printed = optimize(HELPED, "--entry", "f")
    assert_marked_lines_change(HELPED, result)
    assert printed == (
        "given.ml:3:10: kept: no run from the entries reaches it\n"
        "out.ml: 1 check removed, 1 kept\n"
        "  safe only if other files use nothing but: f\n"
    )


def test_an_interface_hides_a_helper(optimize):
    result, printed = optimize(HELPED, mli="val f : unit -> int")
    assert_marked_lines_change(HELPED, result)
    assert "safe only if it is compiled with the interface in given.mli" in printed


def test_a_library_functor_may_give_values_of_an_abstract_type(optimize):
    text = "type n = int let zero = 0 let get i = [|1|].(i) module F = Set.Make"
    interface = """type n val zero : n val get : n -> int
module F (X : Set.OrderedType) : sig type t val singleton : X.t -> t val cardinal : t -> n end"""
    assert optimize(text, mli=interface)[0] == text


def test_a_side_file_does_not_bind_callers(optimize):
    text = "let get a i = a.(i)" + CONTROL
    side = "val get : a:'a array -> {i:int | 0 <= i && i < len a} -> 'a"
    assert_marked_lines_change(text, optimize(text, mlq=side)[0])


def test_a_proved_val_of_a_hidden_value_helps(optimize):
    text = """
let rec down n = if n <= 0 then 0 else down (n - 1)
let f n = [|1|].(down n) (* removed *)"""
    flags = "--entry", "f", "--no-discover", "--no-default-qualifiers"
    assert optimize(text, *flags)[0] == text
    assert_marked_lines_change(
        text, optimize(text, *flags, mlq="val down : int -> {v:int | v = 0}")[0]
    )


FORMS = r"""
open Bigarray
open struct
  let a = [|1; 2; 3|] and m = [|[|0; 1|]; [|1; 0|]|] and s = "abc" and b = Bytes.make 4 'x'
  let v = Array1.init int c_layout 3 Fun.id and w = Array2.init int c_layout 2 2 ( + )
  let c = Array3.init int fortran_layout 1 1 1 (fun _ _ _ -> 7)
  let show n = Printf.printf "%d " n
  let named ~x = show x
  type r = { x : int; y : int }
  let rs = [|{ x = 1; y = 2 }|] and fs = [|succ|] and p = [|(1, 2)|]
end
let () = show a.(0); show (a.(1)*a.(2) - -a.(0)); named ~x:a.(2) (* removed *)
let () = show m.(m.(0).(1)).(0); show rs.(0).y; show (fs.(0) 3) (* removed *)
let () = show { rs.(0) with x = 5 }.x; assert [|true|].(0) (* removed *)
let () = match Some a.(0) with Some n when a.(1) > n->show(a).(2)|_ -> () (* removed *)
let () = if Random.bool () then a.(0) <- a.(1) + 1 else a.(0) <- -1; show a.(0) (* removed *)
let () = p.(0) <- 3, 4; show (fst p.(0)); (a.(1) <- if true then 5 else 6); show a.(1) (* removed *)
let () = a.(2) <- let x = 8 in show x; x; (* removed *)
;;
let () = show (Char.code s.[1]); show(if"z".[0]='z'then 1 else 0) (* removed *)
let () = Bytes.set b 0 'q'; b.[1] <- Bytes.get b 0; print_bytes b (* removed *)
let () = Bytes.fill b 2 2 'f'; Bytes.blit_string s 0 b 0 1; print_char (Char.chr 65) (* removed *)
let () = BytesLabels.blit ~len:1 ~dst:b ~dst_pos:3 ~src:b ~src_pos:0; print_bytes b (* removed *)
let () = v.{1} <- 9; show v.{1}; w.{0, 1} <- w.{1,2 - 1}; show w.{0, 1} (* removed *)
let () = show c.{1, 1, 1}; show (Array1.get v 2) (* removed *)
let () = let open Float in show (to_int (Array.get (Array.make 1 2.) 0)) (* removed *)
let () = let open Array in set a 0 4; show (get a 0) (* removed *)
let () = let module A = Array in 1 |> A.get a |> show; show @@ (Array.get) a 0 (* removed *)
let () = let open StdLabels in show a.(0); show begin a end.(let i = 1 in i) (* removed *)
let () = show (a (* one *) . (* two *) ( (* three *) (* removed *)
  1
  ) (* four *) + __LINE__) (* removed *)
let () = let module Array = struct include Array let unsafe_get _ _ = 0 end in
  show a.(0) (* removed *)
open struct external at : 'a array -> int -> 'a = "%array_safe_get" end
let () = show (at a 1) (* removed *)
open struct external put : bytes -> int -> char -> unit = "%string_safe_set" end
let () = let b = Bytes.make 1 'a' in put b 0 'b'; print_bytes b (* removed *)
let () = show __LINE__
let () = assert (read_line () = "never")
"""


@needs_ocamlopt
def test_every_form_is_rewritten_and_behaves_the_same(optimize, tmp_path):
    result, printed = optimize(FORMS)
    assert " 0 kept" in printed, printed
    assert_marked_lines_change(FORMS, result)
    assert re.findall(r"\(\*.*?\*\)", result) == re.findall(r"\(\*.*?\*\)", FORMS)
    for flags in (), ("-noassert",):
        before = outcome(tmp_path, FORMS, *flags)
        assert len(before[1].split()) > 25 and outcome(tmp_path, result, *flags) == before


@needs_ocamlopt
@pytest.mark.parametrize("name", ["dotprod", "bcopy", "bsearch", "vector"])
def test_a_benchmark_still_computes_the_right_thing(name, optimize, tmp_path):
    text = (BENCHMARKS / f"{name}.ml").read_text()
    entries = ("bcopy", "bsearch")
    result, _ = optimize(text, *(["--entry", name] if name in entries else []))
    assert result.count("unsafe_") > text.count("unsafe_")
    assert outcome(tmp_path, driven(tmp_path / "out.ml", name)) == (0, "", "")


def test_every_other_byte_survives(optimize):
    text = b"\xef\xbb\xbf(* caf\xe9 \xe2\x82\xac *)\r\nlet f () =\t[|1|].(0)  (* a.(0) *)\r\n\x0c"
    result, _ = optimize(text)
    assert result == text.replace(b"[|1|].(0)", b"Array.unsafe_get [|1|] 0")
    assert optimize(result)[0] == result


def test_a_faulty_rewrite_is_not_written(optimize, monkeypatch):
    rewritten = rewriting.Rewriter.rewritten

    def faulty(self, names):
        return rewritten(self, names).replace("unsafe_get a 0", "unsafe_get a 1")

    monkeypatch.setattr(rewriting.Rewriter, "rewritten", faulty)
    assert optimize(GUARDED)[0] == GUARDED


@pytest.mark.parametrize(
    "output", ["given.ml", "./given.ml", "soft.ml", "hard.ml", "here/given.ml", "side.ml"]
)
def test_no_input_is_overwritten(output, optimize, capsys):
    optimize(GUARDED, mli="val first : int array -> int")
    os.symlink("given.ml", "soft.ml")
    os.link("given.ml", "hard.ml")
    os.symlink(".", "here")
    os.symlink("given.mli", "side.ml")
    assert cli.run(["optimize", "given.ml", "-o", output]) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert Path("given.ml").read_text() == GUARDED
    assert Path("given.mli").read_text() == "val first : int array -> int"


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("let f = (", ["-o", "out.ml"], "syntax error"),
        (GUARDED, ["-o", "out.ml", "--entry", "other"], "no top-level value `other`"),
        (GUARDED, ["-o", "missing/out.ml"], "a folder that exists"),
        (GUARDED, ["-o", "given.mli"], "no name for it"),
    ],
)
def test_bad_input_writes_nothing(text, flags, message, optimize, capsys):
    Path("given.ml").write_text(text)
    assert cli.run(["optimize", "given.ml", *flags]) == 2
    assert message in capsys.readouterr().err
    assert os.listdir() == ["given.ml"]
