"""Under OCaml, each benchmark computes the right thing and its twin fails on the marked line."""

from __future__ import annotations

import re
from pathlib import Path

import pytest
from library_ocaml import needs_ocaml, run_in, run_on

pytestmark = needs_ocaml

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"
TWINS = Path(__file__).parent / "programs" / "benchmarks"

HELPERS = """
let () = Random.init 1
let close x y = abs_float (x -. y) < 1e-6
let all_close a b = Array.for_all2 close a b
let sorted a = Array.of_list (List.stable_sort compare (Array.to_list a))
let for_arrays f =
  for n = 0 to 130 do
    List.iter (fun range -> f (Array.init n (fun _ -> Random.int range))) [1; 4; 1000];
    f (Array.init n Fun.id);
    f (Array.init n (fun i -> n - i))
  done
let for_sorting sort =
  for_arrays (fun a -> let want = sorted a in sort compare a; assert (a = want))
let erratic _ _ = Random.int 3 - 1
let rejects f =
  try ignore (f ()); false with Invalid_argument m when m <> "index out of bounds" -> true
let for_graphs f =
  for n = 1 to 8 do
    for m = 0 to 24 do f n (List.init m (fun _ -> (Random.int n, Random.int n))) done
  done
let hops n edges source =
  let d = Array.init n (fun v -> if v = source then 0 else n) in
  for _ = 1 to n do List.iter (fun (u, v) -> d.(v) <- min d.(v) (d.(u) + 1)) edges done;
  Array.map (fun k -> if k = n then -1 else k) d
;;
"""

LISTS = """
    for_arrays (fun a -> assert (sort (Array.to_list a) = Array.to_list (sorted a)))"""
KEYS = "Array.to_list a |> List.sort_uniq compare"

DRIVERS = {
    "insertion_sort": LISTS,
    "merge_sort": LISTS,
    "quick_sort": LISTS,
    "avl": f"""
        let rec keys = function Leaf -> [] | Node (l, k, r, _) -> keys l @ k :: keys r in
        for_arrays (fun a ->
          let tree = Array.fold_right add a Leaf in
          assert (keys tree = ({KEYS}) && Array.fold_right remove a tree = Leaf);
          assert (keys (remove 2 tree) = List.filter ((<>) 2) (keys tree)))""",
    "red_black": f"""
        let rec keys = function
          Leaf -> [] | Red (l, k, r) | Black (l, k, r) -> keys l @ k :: keys r in
        for_arrays (fun a -> assert (keys (Array.fold_right add a Leaf) = ({KEYS})))""",
    "leftist_heap": """
        let rec drain h = if size h = 0 then [] else let x, rest = pop h in x :: drain rest in
        for_arrays (fun a ->
          assert (drain (Array.fold_right push a Empty) = Array.to_list (sorted a)))""",
    "vector": """
        for_arrays (fun a ->
          let v = Vector.create () and seen = ref [] in
          Array.iter (Vector.push v) a;
          Vector.trim v;
          Vector.iter (fun x -> seen := x :: !seen) v;
          assert (List.rev !seen = List.init (Array.length a) (Vector.get v));
          assert (List.rev !seen = Array.to_list a && Vector.pop v = List.nth_opt !seen 0);
          Vector.clear v;
          Vector.push v 7;
          assert (Vector.pop v = Some 7 && Vector.pop v = None))""",
    "union_find": """
        for_graphs (fun n edges ->
          let sets = Sets.create n in
          List.iter (fun (u, v) -> Sets.union sets u v) edges;
          hops n (edges @ List.map (fun (u, v) -> (v, u)) edges) 0
          |> Array.iteri (fun v d -> assert (Sets.same sets 0 v = (d >= 0))))""",
    "dotprod": "assert (dotprod [|1; 2; 3|] [|4; 5; 6|] = 32 && dotprod [||] [||] = 0)",
    "bcopy": """
        (try bcopy [|1; 2|] [|0|] with Invalid_argument m when m <> "index out of bounds" -> ());
        let dst = [|0; 0; 9|] in bcopy [|1; 2|] dst; assert (dst = [|1; 2; 9|])""",
    "bsearch": """
        for_arrays (fun a ->
          let a = sorted a in
          let numbered = List.mapi (fun i x -> (i, x)) (Array.to_list a) in
          for key = -1 to 12 do
            assert (bsearch compare key a = List.find_opt (fun (_, x) -> x = key) numbered)
          done)""",
    "queens": """
        assert (List.init 8 (fun n -> queens (n < 5) (n + 1)) = [1; 0; 0; 2; 10; 4; 40; 92])""",
    "isort": "for_sorting isort; for_arrays (isort erratic)",
    "towers": "assert (towers true 4 = (15, [4; 3; 2; 1]) && towers true 0 = (0, []))",
    "matmult": """
        let matrix = Array2.of_array float64 c_layout in
        assert (matmult (matrix [|[|1.; 2.; 3.|]; [|4.; 5.; 6.|]|])
                        (matrix [|[|1.|]; [|0.|]; [|2.|]|]) = matrix [|[|7.|]; [|16.|]|]);
        assert ((power (matrix [|[|1.; 1.|]; [|1.; 0.|]|]) 11).{0, 1} = 89.)""",
    "heapsort": """
        for_sorting heapsort;
        for_arrays (heapsort erratic);
        for_arrays (fun a ->
          let k = Random.int (Array.length a + 1) in
          assert (smallest compare k a = Array.sub (sorted a) 0 k))""",
    "fft": """
        for bits = 0 to 7 do
          let n = 1 lsl bits in
          let x = Array.init n (fun _ -> Random.float 1.) in
          let sums wave = Array.init n (fun k ->
            Array.mapi (fun j xj -> xj *. wave (-.two_pi *. float (j * k) /. float n)) x
            |> Array.fold_left ( +. ) 0.) in
          let re = Array.copy x and im = Array.make n 0. in
          fft false re im;
          assert (all_close re (sums cos) && all_close im (sums sin));
          fft true re im;
          assert (all_close re x)
        done;
        assert (all_close (convolve [|1.; 2.; 3.|] [|4.; 5.; 1.|]) [|4.; 13.; 23.; 17.; 3.|])""",
    "simplex": """
        let optimal outcome value point = match outcome with
          | Optimal (z, x) -> assert (close z value && all_close x point)
          | _ -> assert false in
        optimal (simplex [|[|1.; 0.|]; [|0.; 2.|]; [|3.; 2.|]|] [|4.; 12.; 18.|] [|3.; 5.|])
          36. [|2.; 6.|];
        optimal (simplex [|[|-1.; -2.|]; [|-3.; -1.|]|] [|-4.; -7.|] [|-1.; -1.|]) (-3.) [|2.; 1.|];
        optimal (simplex [||] [||] [||]) 0. [||];
        assert (simplex [|[|1.|]; [|-1.|]|] [|1.; -2.|] [|1.|] = Infeasible);
        assert (simplex [|[|1.; -1.|]|] [|1.|] [|1.; 1.|] = Unbounded)""",
    "gauss": """
        let times a x =
          Array.map (fun row -> Array.fold_left ( +. ) 0. (Array.map2 ( *. ) row x)) a in
        for n = 0 to 8 do
          let vector _ = Array.init n (fun _ -> Random.float 2. -. 1.) in
          let a = Array.init n vector and x = vector 0 in
          assert (all_close (solve a (times a x)) x);
          assert (all_close (times (inverse a) (times a x)) x && rank a = n)
        done;
        assert (close (determinant [|[|1.; 2.|]; [|3.; 4.|]|]) (-2.));
        assert (determinant [|[|1.; 2.|]; [|2.; 4.|]|] = 0.);
        assert (rank [|[|0.; 1.; 2.|]; [|0.; 2.; 4.|]|] = 1)""",
    "quicksort": """
        for_sorting quicksort;
        for_sorting (fun cmp a -> sort_slice cmp a 0 (Array.length a));
        for_sorting (fun cmp a -> sort_range cmp a 0 (Array.length a) 1);
        for_arrays (quicksort erratic);
        for_arrays (fun a ->
          if a <> [||] then begin
            let k = Random.int (Array.length a) in
            let want = (sorted a).(k) in
            assert (select compare a k = want)
          end)""",
    "bfs": """
        assert (rejects (fun () -> shortest_path 2 [(0, 1)] 0 2));
        for_graphs (fun n edges ->
          let want = hops n edges 0 in
          assert (distances n edges 0 = want);
          let rec ends_at t = function
            | u :: (v :: _ as rest) -> List.mem (u, v) edges && ends_at t rest
            | path -> path = [t] in
          want |> Array.iteri (fun t d ->
            match shortest_path n edges 0 t with
            | None -> assert (d = -1)
            | Some path -> assert (List.hd path = 0 && ends_at t path && List.length path = d + 1)
          ))""",
    "dfs": """
        for_graphs (fun n edges ->
          let leads = Array.init n (fun u -> Array.map (fun d -> d >= 0) (hops n edges u)) in
          let leader = strong_components n edges in
          for u = 0 to n - 1 do
            assert (reachable n edges u = leads.(u));
            for v = 0 to n - 1 do
              assert ((leader.(u) = leader.(v)) = (leads.(u).(v) && leads.(v).(u)))
            done
          done;
          match topological_sort n edges with
          | Error c -> assert (List.exists (fun (u, v) -> u = c && leads.(v).(u)) edges)
          | Ok order ->
            let place v = List.assoc v (List.mapi (fun i u -> (u, i)) order) in
            assert (List.sort compare order = List.init n Fun.id);
            assert (List.for_all (fun (u, v) -> place u < place v) edges))""",
    "edmonds_karp": """
        assert (rejects (fun () -> max_flow 2 [(0, 1, 1)] 0 2));
        for_graphs (fun n edges ->
          if n > 1 then begin
            let edges = List.map (fun (u, v) -> (u, v, Random.int 10)) edges in
            let cut inside = List.fold_left (fun sum (u, v, c) ->
              if inside u && not (inside v) then sum + c else sum) 0 edges in
            let cuts = List.init (1 lsl (n - 2)) (fun k ->
              cut (fun v -> (4 * k + 1) land (1 lsl v) <> 0)) in
            let value, side = max_flow n edges 0 1 in
            assert (value = List.fold_left min max_int cuts);
            assert (value = cut (fun v -> List.mem v side))
          end)""",
    "bitvector": """
        assert (primes_below 30 = [2; 3; 5; 7; 11; 13; 17; 19; 23; 29] && primes_below 0 = []);
        let digit b = if b then '1' else '0' in
        let gives e s =
          assert (evaluate e = (s, List.length (String.split_on_char '1' s) - 1)) in
        for n = 0 to 40 do for _ = 1 to 20 do
          let random () = String.init n (fun _ -> digit (Random.bool ())) in
          let s = random () and t = random () and k = Random.int (n + 1) in
          let p = Random.int (n - k + 1) and q = Random.int (n - k + 1) in
          let zip op = String.init n (fun i -> digit (op (s.[i] = '1') (t.[i] = '1'))) in
          let edited change = let b = Bytes.of_string s in change b; Bytes.to_string b in
          gives (Not (Bits s)) (zip (fun x _ -> not x));
          gives (And (Bits s, Bits t)) (zip ( && ));
          gives (Or (Bits s, Bits t)) (zip ( || ));
          gives (Xor (Bits s, Bits t)) (zip ( <> ));
          gives (Append (Bits s, Bits t)) (s ^ t);
          gives (Sub (Bits s, p, k)) (String.sub s p k);
          gives (Fill (Bits s, p, k, p < q)) (edited (fun b -> Bytes.fill b p k (digit (p < q))));
          gives (Move (Bits s, p, q, k)) (edited (fun b -> Bytes.blit b p b q k))
        done done""",
}


def breaks_a_val(name: str) -> bool:
    """OCaml does not see that."""
    return "refuted: spec" in (TWINS / f"{name}_bug.ml").read_text()


def driven(program: Path, name: str) -> str:
    return f'{program.read_text()}\n# 1 "driver"{HELPERS}{DRIVERS[name]}'


@pytest.mark.parametrize("name", DRIVERS)
def test_benchmark_computes_the_right_thing(name: str, tmp_path: Path) -> None:
    run = run_on(tmp_path / "program.ml", driven(BENCHMARKS / f"{name}.ml", name), "ocaml")
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("name", [name for name in DRIVERS if not breaks_a_val(name)])
def test_twin_fails_on_its_marked_line(name: str, tmp_path: Path) -> None:
    twin = TWINS / f"{name}_bug.ml"
    built = run_on(tmp_path / "program.ml", driven(twin, name), "ocamlc", "-g", "-o", "program")
    assert built.returncode == 0, built.stderr
    run = run_in(tmp_path, "ocamlrun", "-b", "program")
    failure = re.search(r'Invalid_argument.*?program\.ml", line (\d+)', run.stderr, re.DOTALL)
    assert failure, run.stderr
    line = twin.read_text().splitlines()[int(failure[1]) - 1]
    assert "(* refuted: index *)" in line
