"""The interpreter and its library print what `ocaml` prints, and stop where they cannot know."""

# ruff: noqa: E501 (each line of the tables is one case)

import random
import re

import pytest
from library_ocaml import ARCHIVES, INCLUDES, needs_ocaml, ocaml_version, run_on

from liquid.base.source import Source
from liquid.core.normalize import normalize
from liquid.ml.program import infer_program
from liquid.syntax.parser import parse_program
from tests.fuzzing.interpreting import run_program


def compiled(text):
    return normalize(infer_program(parse_program(Source("program.ml", text.encode()))))


def assert_agrees(tmp_path, prelude, lines, compiled=compiled):
    """Each line is an expression that prints something."""
    program = prelude + "".join(f"\nlet () = guard (fun () -> {line})" for line in lines)
    expected = run_on(tmp_path / "program.ml", program, "ocaml", *INCLUDES, *ARCHIVES)
    assert expected.returncode == 0, expected.stderr
    outcome = run_program(compiled(program))
    output = outcome.output.encode("latin-1").decode("utf-8", "replace")
    for line, ours, theirs in zip(
        lines, output.split("$\n")[:-1], expected.stdout.split("$\n"), strict=False
    ):
        assert ours == theirs, line
    assert outcome.ending == "returned", (outcome.detail, lines[outcome.output.count("$\n")])


PRELUDE = r"""
let guard f =
  (try f () with
   | Invalid_argument s -> Printf.printf "Invalid_argument %s" s
   | Failure s -> Printf.printf "Failure %s" s
   | Not_found -> print_string "Not_found"
   | Division_by_zero -> print_string "Division_by_zero"
   | Queue.Empty -> print_string "Queue.Empty"
   | Stack.Empty -> print_string "Stack.Empty"
   | Exit -> print_string "Exit");
  print_string "$\n"
let i n = Printf.printf "%d " n
let b x = Printf.printf "%b " x
let f x = if x <> x then print_string "nan " else Printf.printf "%.10g " x
let s x = Printf.printf "%S " x
let y x = s (Bytes.to_string x)
let l xs = List.iter i xs; print_char ';'
let a xs = l (Array.to_list xs)
let o = function None -> print_string "None" | Some n -> i n
let q xs = l (List.of_seq xs)
let p n = i n; n
let even n = p n mod 2 = 0
let sum x y = p x + p y
let order x y = compare (p x / 2) (p y / 2)
let table (xs : int list) = let t = Hashtbl.create 1 in List.iteri (fun n k -> Hashtbl.add t k n) xs; t
module S = Set.Make (Int)
module Down = Map.Make (struct type t = int let compare x y = compare y x end)
let down xs = List.fold_left (fun m k -> Down.add k (-k) m) Down.empty xs
module Loose = struct type t = int let compare x y = if abs (p x - p y) < 2 then 0 else x - y end
module Near = Set.Make (Loose)
module Around = Map.Make (Loose)
let spread xs = List.concat_map (fun x -> [x * 7 mod 31; x * 11 mod 41; 3 * x]) xs
let near xs = Near.of_list (spread xs)
let around xs = Around.of_seq (Seq.map (fun x -> x, -x) (List.to_seq (spread xs)))
let n x = ignore (Near.exists (fun k -> p k < 0) x); l (Near.elements x)
let m x = ignore (Around.for_all (fun k v -> p k + p v < 999) x)
module Mod = Hashtbl.Make (struct type t = int let equal x y = p x / 2 = p y / 2 let hash x = x / 8 end)
type shape = Dot | Line of int | Blank | Box of int * int
type point = { x : int; y : int; mutable z : int }
"""

# In a template, each capital letter that stands alone is a random value of one type.
LIBRARY = r"""
i (W + W); i (W - W); i (W * W); i (abs W); i (- W); i (succ W); i (pred W); i (lnot W)
i (W / N); i (W mod N); i (min_int / (-1))
i (W land W); i (W lor W); i (W lxor W); i (W lsl K); i (W lsr K); i (W asr K)
i (compare W W); i (min W W); i (max W W); b (W < W); b (N == N)
f (F +. F); f (F /. F); f (F *. F); f (sqrt F); f (floor F); f (ceil F); f (Float.round F)
b (F < F); b (F = F); i (compare F F); f (min F F); f (Float.max F F); b ((F, N) <= (F, N))
b (L < L); i (compare A A); i (compare T T); b (T >= T); b (T = T); i (compare (Some N) None)
i (compare V V); b (V = V); i (compare `Ab `B); i (compare (`A N) `Zed)
i (Char.code (Char.chr (N * 60))); s (Char.escaped C); i (Char.compare C C)
i (int_of_string (string_of_int W)); o (int_of_string_opt T); i (int_of_string "-0x1_f")
s (string_of_float (float N /. 4.)); i (truncate (float N /. 2.)); b (bool_of_string T)
a (Array.make N 1); a (Array.init N p); a (Array.make_matrix N (abs N) 0).(0)
i A.(N)
let x = A in x.(N) <- 9; a x
a (Array.sub A N N)
let x = A in Array.fill x N N 9; a x
let x = A in Array.blit x N x N N; a x
a (Array.concat [A; A]); a (Array.append A A); a (Array.mapi sum A); b (Array.mem N A)
i (Array.fold_left sum 0 A); i (Array.fold_right sum A 0); b (Array.exists even A)
a (Array.map2 sum A A)
Array.iter2 (fun x _ -> i x) A A
b (Array.for_all2 (=) A A)
let x = Array.concat [A; A; A; A] in Array.sort order x; a x
let x = Array.concat [A; A; A] in Array.stable_sort (fun x y -> compare (x / 2) (y / 2)) x; a x
l (List.sort order (L @ L @ L @ L)); l (List.sort_uniq order (L @ L @ L @ L)); l (List.merge order L L)
i (List.hd L); l (List.tl L); i (List.nth L N)
o (List.nth_opt L N); l (List.init N p)
l (List.map p L); l (List.rev_map p L); l (List.filter even L); l (List.concat_map (fun _ -> L) L)
i (List.fold_right sum L 0); l (fst (List.partition even L)); o (List.find_opt even L)
l (List.map2 (+) L L)
let x = L in l (List.map2 sum x x); l (List.rev_map2 sum x L)
i (List.fold_right2 (fun x y z -> sum x y + z) L L 0)
b (List.for_all2 (fun x _ -> even x) L L)
l (snd (List.split (List.combine L L)))
i (List.compare order L L); b (List.equal (fun x y -> p x = y) L L); i (List.compare_lengths L L)
let x = List.mapi (fun n k -> k, n) L in l (List.map snd (List.remove_assoc N x)); i (List.assoc N x)
l (ListLabels.fold_left ~init:[] ~f:(fun r x -> x :: r) L); a (ArrayLabels.sub A ~len:N ~pos:N)
s (String.sub T N N)
s (String.make N C); s (String.init N (fun _ -> C))
s (String.concat T [T; T]); s (String.trim T); s (String.escaped T); s (String.capitalize_ascii T)
List.iter s (String.split_on_char C T); b (String.contains T C); i (String.rindex T C)
i (String.index_from T N C)
o (String.rindex_from_opt T N C)
b (String.contains_from T N C)
b (String.rcontains_from T N C)
b (String.starts_with ~prefix:T T); b (String.ends_with ~suffix:T T); i (Char.code T.[N])
let x = Bytes.of_string T in Bytes.blit_string T N x N N; y x
let x = Bytes.of_string T in Bytes.fill x N N C; y x
let x = Bytes.make 4 'a' in Bytes.set_int16_be x N W; i (Bytes.get_int16_le x N); y x
s (Filename.chop_suffix (T ^ ".ml") ".ml"); s (Filename.chop_suffix "a" ".ml")
Printf.printf ("%d" ^^ "%s %_d") N T
s (Printf.sprintf "%d %[a-z] %a" N T (fun () x -> string_of_int (p x)) 1)
let x = Buffer.create 1 in Buffer.add_string x T; (try Buffer.add_substring x T N N with Invalid_argument _ -> i 0); s (Buffer.contents x)
let x = Buffer.create 1 in Buffer.add_string x T; s (Buffer.sub x N N); Buffer.truncate x N
i (Hashtbl.hash W); i (Hashtbl.hash T); i (Hashtbl.hash (L, V, C)); i (Hashtbl.hash (A, 1.5))
Hashtbl.iter (fun k n -> i k; i n) (table (L @ List.init (10 * K) (fun n -> n * W)))
let t = table L in Hashtbl.replace t N 9; Hashtbl.remove t N; l (Hashtbl.find_all t N); i (Hashtbl.find t N)
l (S.elements (S.union (S.of_list L) (S.diff (S.of_list L) (S.singleton N)))); i (S.min_elt (S.of_list L))
Down.iter (fun k _ -> i k) (Down.remove N (down L)); i (Down.find N (down L))
l (List.map snd (Down.bindings (Down.union (fun _ x _ -> Some (x + 1)) (down L) (down L))))
n (Near.union (near (L @ L)) (near L)); n (Near.inter (near (L @ L)) (near L)); n (Near.diff (near (L @ L)) (near L))
let x = near (L @ L) in n (Near.remove K x); n (Near.filter even x); n (snd (Near.partition even x)); n (Near.map (fun k -> p k * 5 mod 17) x)
let x = near L and y = near (L @ L) in b (Near.subset x y); b (Near.subset y y); i (Near.compare x y); i (Near.find K y)
b (S.disjoint (S.of_list L) (S.of_list L)); let x = S.of_list L in b (S.add K x == x); b (S.remove K x == x)
m (Around.union (fun k x _ -> if even k then Some x else None) (around (L @ L)) (around L))
m (Around.merge (fun k x y -> if even k then x else y) (around L) (around (L @ L)))
let x = around (L @ L) in m (Around.map p x); m (Around.filter_map (fun k v -> if even k then Some v else None) x); m (Around.update K Fun.id x)
let t = Mod.create 1 in List.iter (fun k -> Mod.replace t k k) (spread L); Mod.remove t K; b (Mod.mem t K); l (Mod.find_all t K); i (Mod.find t K)
let t = Mod.create 1 in for k = 0 to 40 do Mod.add t (k * N) k done; q (Mod.to_seq_values t)
let t = table L in let x = Hashtbl.to_seq_values t in Hashtbl.iter (fun k _ -> Hashtbl.replace t k 9) t; q x
let t = Stack.of_seq (List.to_seq L) in let x = Stack.to_seq t in Stack.push 9 t; q x
let t = A in let x = Array.to_seq t in Array.fill t 0 (Array.length t) 9; q x
let x = Atomic.make N in Atomic.incr x; i (Atomic.fetch_and_add x N); i (Atomic.exchange x N); Atomic.decr x; i (Atomic.get x)
f (hypot (float N) (float W)); f (2. ** float N)
q (Seq.map p (Seq.filter even (Seq.flat_map (fun _ -> List.to_seq L) (Array.to_seq A))))
let x = Queue.of_seq (List.to_seq L) in Queue.add N x; Queue.iter i x; i (Queue.pop x); i (Queue.peek x)
let x = Stack.of_seq (List.to_seq L) in Stack.push N x; Stack.iter i x; i (Stack.pop x); i (Stack.top x)
i (Option.get (List.find_opt even L)); i (Result.get_ok (if even N then Ok 1 else Error 2))
Printf.printf "%5d|%-4d|%03d|%x|%+d|%c|%5s|%-5s|%%|%.2f|%*d" N N N W N C T T (float N) K N
s (Printf.sprintf "%a%t" (fun () -> string_of_int) N (fun () -> T)); Printf.ksprintf s "%B" true
s (Int32.to_string (Int32.mul (Int32.of_int W) 77l)); i (Int64.to_int (Int64.div (Int64.of_int W) (Int64.of_int N)))
let x = Bigarray.(Array1.of_array int8_signed fortran_layout (Array.map (( * ) 50) A)) in i x.{N}
let x = Bigarray.(Array2.init int c_layout N 3 sum) in i x.{N, N}
let x = Bigarray.(Array1.sub (Array1.of_array int c_layout A) N N) in i (Bigarray.Array1.dim x)
s (Filename.basename T)
"""

# OCaml's messages are not compared here. Each table has the first version that can run it.
NEWER = {
    (4, 13): r"""
i (Uchar.to_int (Uchar.succ U)); i (Uchar.to_int (Uchar.pred U)); i (Char.code (Uchar.to_char U)); i (Uchar.to_int (Uchar.of_int (N * 28000)))
let x = Buffer.create 1 in Buffer.add_utf_8_uchar x U; Buffer.add_utf_16le_uchar x U; s (Buffer.contents x)
let x = Weak.create 3 in Weak.set x N (Some 1); o (Weak.get x N); b (Weak.check x N)
let x = Weak.create (N + 1) in Weak.fill x N N (Some 1); Weak.blit x N x N N; o (Weak.get x 0)
output_substring stdout T N N; ignore (Digest.substring T N N)
s (Str.string_after T N); s (Str.last_chars T N); s (Str.first_chars T N)
""",
    (4, 14): r"""
let d = String.get_utf_8_uchar X N in b (Uchar.utf_decode_is_valid d); i (Uchar.utf_decode_length d); i (Uchar.to_int (Uchar.utf_decode_uchar d))
List.iter (fun get -> let d = get X 0 in b (Uchar.utf_decode_is_valid d); i (Uchar.utf_decode_length d)) [String.get_utf_16be_uchar; String.get_utf_16le_uchar; String.get_utf_8_uchar]
b (String.is_valid_utf_8 X); b (String.is_valid_utf_16be X); i (Uchar.utf_8_byte_length U); i (Uchar.utf_16_byte_length U)
let x = Bytes.make 5 'a' in i (Bytes.set_utf_8_uchar x (abs N) U); i (Bytes.set_utf_16be_uchar x N U); y x
q (Seq.take N (Seq.drop N (Seq.map p (Seq.ints N)))); q (Seq.init N p); q (Seq.take 3 (Seq.iterate (fun x -> p x + 1) N))
i (Seq.length (List.to_seq L)); b (Seq.exists even (List.to_seq L)); o (Seq.find even (List.to_seq L)); b (Seq.is_empty (List.to_seq L))
Out_channel.output_substring Out_channel.stdout T N N
""",
    (5, 3): r"""
l (List.take N L); l (List.drop N L); l (List.take_while even L); l (List.drop_while even L); o (List.find_index even L)
Array.iter a (Array.init_matrix N N sum)
let x = A in Array.mapi_inplace sum x; Array.shuffle ~rand:(fun n -> p n - abs N) x; a x
let d = Dynarray.of_list L in Dynarray.add_last d N; Dynarray.set d N 9; i (Dynarray.get d N); Dynarray.truncate d N; i (Dynarray.get_last d)
let d = Dynarray.init N p in Dynarray.append d (Dynarray.make N 1); Dynarray.remove_last d; i (Dynarray.pop_last d); Dynarray.append d d
let d = Dynarray.of_array A in Dynarray.blit ~src:d ~src_pos:N ~dst:d ~dst_pos:N ~len:(N / 2); Dynarray.set_capacity d N; a (Dynarray.to_array d)
let d = Dynarray.of_list L in i (Dynarray.fold_right sum d 0); l (Dynarray.to_list (Dynarray.filter even (Dynarray.mapi sum d))); o (Dynarray.find_index even d)
let d = Dynarray.of_list L in let last = Dynarray.length d - 1 in Dynarray.iteri (fun k x -> if k = last && even x then Dynarray.clear d) d
let x = Mutex.create () in i (Mutex.protect x (fun () -> N)); i (Random.int_in_range ~min:1 ~max:(min N 1))
""",
}

LANGUAGE = r"""
ignore (p 1, p 2); ignore [p 1; p 2]; ignore [|p 1; p 2|]; ignore (Box (p 1, p 2)); ignore (p 1 :: [p 2])
let x = p 1 and y = p 2 in i (sum (p x) (p y))
let (x, y) = (p 1, p 2) in i (x + y)
let (Some x, y) = (Some (p 1), p 2) in i (x + y)
match (p 1, p 2) with (x, y) -> i (x + y)
match (p 1, p 2) with (x, y) -> i (x + y) | exception Exit -> ()
let r = { y = p 1; z = p 2; x = p 3 } in ignore { (ignore (p 4); r) with x = p 5; y = p 6 }
let g ~x ~y = x - y in i (g ~y:(p 1) ~x:(p 2)); i ((i 3; succ) (p 4))
let r = { x = 0; y = 0; z = 0 } in (i 1; r).z <- p 2; (i 3; [|0|]).(p 0) <- p 4; b (p 1 < p 2)
for k = p 1 to p 3 do i k done; for k = max_int - 1 to max_int do i k done; for k = 1 downto 0 do i k done
let g ?(x = p 7) () = x in i (g ()); i (g ~x:1 ())
let g x = i x; fun y z -> x + y + z in let h = g (p 1) (p 2) in i (h 3); i (g 1 2 (p 3))
let rec go n acc = if n = 0 then acc else go (n - 1) (acc + n) in i (go 50_000 0)
let rec go n = if n = 0 then 0 else 1 + go (n - 1) in i (go 3_000)
let rec ev n = n = 0 || od (n - 1) and od n = n <> 0 && ev (n - 1) in b (ev 10_001)
let fs = ref [] in for k = 0 to 2 do fs := (fun () -> k) :: !fs done; List.iter (fun g -> i (g ())) !fs
let x = lazy (p 1) in i (Lazy.force x + Lazy.force x)
let exception Stop of int in (try List.iter (fun n -> if n > 1 then raise (Stop n)) [1; 2] with Stop n -> i n)
Fun.protect ~finally:(fun () -> i 1) (fun () -> raise Exit)
match [|1; 2|], "b", 'q' with [|_|], _, _ -> i 0 | [|_; n|], ("a" | "b"), 'a' .. 'z' when even n -> i 1 | _ -> i 2
let k () = [1] and fresh n = [n] in b (k () == k ()); b (fresh 1 == fresh 2); b (None == None); b (ref 0 == ref 0)
let x = [p 1] and r = ref 0 in b (x == x); b (x == List.tl (2 :: x)); b ((r, 1) == (ref 0, 1)); b ([||] == Array.make 0 1)
let x = Bytes.make 1 'a' in b (x == Bytes.copy x); b (Queue.create () == Queue.create ()); b (Int32.one == 2l)
let g w (Some x) { contents = y } z = w + x + y + z in let h = g 1 in i (h (Some 2) (ref 3) 4)
let module C = Set.Make (Char) in i (C.compare (C.singleton 'a') (C.singleton 'd'))
b (succ = succ)
"""


PIECES_OF_ENCODINGS = r"a \xc3 \xa9 \xe0 \xe2\x82 \xed \xf0\x9f \x80 \xd8\xd8 \xdc\xdc".split()


def random_value(letter, dice):
    def small():
        return dice.randint(-1, 4)

    items = "; ".join(str(dice.randint(0, 7)) for _ in range(dice.randint(0, 4)))
    huge = ["max_int", "min_int", str(dice.getrandbits(61)), str(-dice.getrandbits(40))]
    return {
        "N": f"({small()})",
        "K": f"{dice.randint(0, 9)}",
        "W": f"({dice.choice([*huge, small()])})",
        "F": f"({dice.choice(['nan', 'infinity', '0.', '-0.', '2.5', '-0.5', '1e300'])})",
        "C": dice.choice(["'a'", "'/'", "' '", r"'\n'", r"'\200'"]),
        "T": '"' + "".join(dice.choices(["a", "/", " ", "1", r"\200"], k=dice.randint(0, 5))) + '"',
        "L": f"([{items}] : int list)",
        "A": f"([|{items}|] : int array)",
        "U": f"(Uchar.of_int {dice.choice([0, 97, 256, 0xD7FF, 0xE000, 0x10FFFF])})",
        "X": '"' + "".join(dice.choices(PIECES_OF_ENCODINGS, k=dice.randint(1, 4))) + '"',
        "V": dice.choice(["Dot", "Blank", f"(Line ({small()}))", f"(Box (1, {small()}))"]),
    }[letter]


def instances(templates, seed, count):
    dice = random.Random(seed)
    return [
        re.sub(r"(?<![\w`%])[NKWFCTLAVUX]\b", lambda found: random_value(found[0], dice), template)
        for template in templates.strip().splitlines() * count
    ]


@needs_ocaml
@pytest.mark.parametrize("version", NEWER, ids=str)
def test_the_newer_library_agrees_with_ocaml(tmp_path, version):
    if ocaml_version() < version:
        pytest.skip("this OCaml is older than these functions")
    prelude = PRELUDE.replace('s -> Printf.printf "Invalid_argument %s" s', "_ -> print_char '!'")
    assert_agrees(tmp_path, prelude, instances(NEWER[version], 0, 20))


@needs_ocaml
@pytest.mark.parametrize("seed", range(2))
def test_the_library_agrees_with_ocaml(tmp_path, seed):
    lines = instances(LIBRARY, seed, 4)
    # In a program with boxed integers, `==` is known at fewer types.
    boxed = [line for line in lines if "Int32" in line]
    assert_agrees(tmp_path, PRELUDE, [line for line in lines if line not in boxed])
    assert_agrees(tmp_path, PRELUDE, boxed)


@needs_ocaml
def test_the_language_agrees_with_ocaml(tmp_path):
    assert_agrees(tmp_path, PRELUDE, LANGUAGE.strip().splitlines())


@pytest.mark.parametrize(
    ("text", "ending", "detail"),
    [
        ("let x = [|1|].(1)", "failed", "Invalid_argument"),
        ("let x = try 1 / 0 with e -> raise e", "failed", "Division_by_zero"),
        ("let x = try 1 / 0 with _ -> raise Division_by_zero", "raised", "Division_by_zero"),
        ('let x = invalid_arg "index out of bounds"', "raised", "Invalid_argument"),
        ("let x = exit 1", "exited", ""),
        ("let f = function _ -> 0 | x -> x let y = f 1", "returned", ""),
        ("let rec f x = f x let () = f ()", "abandoned", "too many steps"),
        ("let () = while true do () done", "abandoned", "too many steps"),
        ("let rec f x = 1 + f x let x = f ()", "abandoned", "too deeply"),
        ("let rec f x = List.iter f [x] let x = f ()", "abandoned", "too deeply"),
        ("let x = Array.make max_int 0", "abandoned", "too much memory"),
        ('let rec f s = f (s ^ s) let () = f "a"', "abandoned", "too much memory"),
        ("let x = 1 lsl 64", "abandoned", "shift"),
        ("let x = Bytes.get (Bytes.create 1) 0 = 'a'", "abandoned", "does not specify"),
        ("let x = try Array.unsafe_get [||] 0 with _ -> 0", "abandoned", "no handler"),
        ('let x = open_out "file"', "abandoned", "open_out"),
        ('external f : int -> int = "f" let x = f 1', "abandoned", "`f`"),
        ('let x = (Obj.magic "a" : int) + 1', "abandoned", "does not specify"),
        ("module F (X : sig end) = struct let () = assert false end", "returned", ""),
    ],
)
def test_how_a_run_ends(text, ending, detail):
    outcome = run_program(compiled(text), steps=100_000)
    assert outcome.ending == ending
    assert detail in outcome.detail


# What OCaml leaves open, or does differently in some version: why the run stops, and the code.
UNSPECIFIED = r"""
physically equal: let x = [1] in List.sort compare x == x
physically equal: let x = String.make 9 'a' in String.trim x == x
physically equal: let x = Error (Sys.opaque_identity 1) in (match x with Ok _ -> Ok () | Error _ as e -> e) == x
physically equal: let k () = Some Exit in k () == k ()
physically equal: let k () = succ in k () == k ()
physically equal: let x = [|1.5|] in x.(0) == x.(0)
physically equal: Int64.of_int 1 == Int64.of_int 1
physically equal: List.memq 1l [1l]
physically equal: Bytes.empty == Bytes.empty
physically equal: let x = ref 0 in lazy x == lazy x
physically equal: let x = ref 0 in Unboxed x == Unboxed x
physically equal: let x = M.singleton 1 1 in M.min_binding x == M.min_binding x
cannot hash: let hash x = Hashtbl.hash x in hash 1L
cannot hash: Hashtbl.hash (Unboxed (ref 1))
is traversed: let q = Queue.create () in Queue.add 1 q; let s = Queue.to_seq q in Queue.add 2 q; List.of_seq s
is traversed: let q = Queue.create () in Queue.add 1 q; Queue.iter (fun x -> Queue.add x q; ignore (Queue.take q)) q
is traversed: let t = Hashtbl.create 1 in let s = Hashtbl.to_seq t in Hashtbl.add t 1 1; List.of_seq s
is traversed: let t = Hashtbl.create 1 in Hashtbl.add t 1 1; Hashtbl.iter (fun k _ -> Hashtbl.remove t k; Hashtbl.add t 2 2) t
List.map2: let q = Queue.create () in List.map2 (fun x _ -> Queue.add x q) [1] [1; 2]
Array.stable_sort: let b = Buffer.create 1 in Array.stable_sort (fun x y -> Buffer.add_char b x; compare x y) [|'b'; 'a'|]
does not specify: let a = [|1; 0|] in Array.stable_sort (fun i j -> a.(i) - a.(j)) a
does not specify: Bytes.create 1 = Bytes.create 1
does not specify: try Buffer.add_substring (Buffer.create 1) "" 1 1; false with Invalid_argument s -> Printf.sprintf "%s" s = ""
does not specify: Format.asprintf "@[a@ b@]" ^ "c" = "a bc"
Printexc.to_string: Printexc.register_printer (fun _ -> exit 0); Printexc.to_string Exit
does not specify: if Sys.unix then 1 else 2
version of OCaml: let f { contents = x } y = x + y in f (ref 1)
version of OCaml: let f x (Some y) z = x + y + z in let g = f 1 in g None
**: nan ** 0.
Array.make_matrix: Array.make_matrix 0 (-1) 0
Filename.chop_suffix: Filename.chop_suffix "a.c" ".h"
Format.printf: Format.printf "@[<wide>@]"
"""


@pytest.mark.parametrize("line", UNSPECIFIED.strip().splitlines())
def test_a_run_stops_where_ocaml_may_differ(line):
    reason, code = line.split(": ", 1)
    prelude = "type t = Unboxed of int ref [@@unboxed]" if "Unboxed" in code else ""
    outcome = run_program(compiled(f"{prelude} module M = Map.Make (Int) let x = {code}"))
    assert (outcome.ending, reason in outcome.detail) == ("abandoned", True), outcome.detail


@pytest.mark.parametrize(
    "modules",
    [
        "module A = Set.Make (Down) module Up = struct module A = Set.Make (Int) end",
        "module F (O : Set.OrderedType) = struct module A = Set.Make (O) end"
        " module Up = F (Int) include F (Down)",
        "module A = struct include Set.Make (Down) end"
        " module Up = struct module A : Set.S with type elt = int = Set.Make (Int) end",
    ],
)
def test_each_set_has_the_order_of_its_own_application(modules):
    down = "module Down = struct type t = int let compare x y = compare y x end"
    least = "(min_elt (of_list [1; 2]))"
    text = f"{down} {modules} let () = print_int A.{least}; print_int Up.A.{least}"
    outcome = run_program(compiled(text))
    assert outcome.output == "21", outcome.detail
