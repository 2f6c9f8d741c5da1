(* The slip: the rank reads the width from the first row, though there may be none. *)

(* Gaussian elimination on arrays of rows: linear systems, determinants, inverses and ranks.

   A square matrix is factored in place as P A = L U, with scaled partial pivoting. U lies on and
   above the diagonal and L below it. [order.(i)] is the row of A that became row i. *)

exception Singular

let epsilon = 1e-12

let fold_range lo hi f init =
  let rec loop i acc = if i < hi then loop (i + 1) (f i acc) else acc in
  loop lo init

let sum_range lo hi f = fold_range lo hi (fun i total -> total +. f i) 0.0

(* The index from [lo] up to [hi], which is left out, at which [score] is greatest. *)
let best_index lo hi (score : int -> float) =
  let rec scan i best best_score =
    if i >= hi then best
    else begin
      let s = score i in
      if s > best_score then scan (i + 1) i s else scan (i + 1) best best_score
    end in
  scan (lo + 1) lo (score lo)

let swap a i j =
  let x = a.(i) in
  a.(i) <- a.(j);
  a.(j) <- x

let largest_entry row =
  Array.fold_left (fun largest x -> max largest (abs_float x)) 0.0 row

(* A private copy of [rows], each of which must have [width] entries. *)
let copy_matrix width rows =
  let height = Array.length rows in
  let m = Array.make_matrix height width 0.0 in
  for i = 0 to height - 1 do
    let row = rows.(i) in
    if Array.length row <> width then invalid_arg "gauss: a row has the wrong length";
    for j = 0 to width - 1 do
      m.(i).(j) <- row.(j)
    done
  done;
  m

(* Subtract [factor] times [source] from [target], in the columns from [first] on. *)
let subtract_row target source first factor =
  for j = first to Array.length target - 1 do
    target.(j) <- target.(j) -. (factor *. source.(j))
  done

(* Clear column [k] below the diagonal, and keep the multipliers there. *)
let eliminate_below n m k =
  let pivot_row = m.(k) in
  for i = k + 1 to n - 1 do
    let row = m.(i) in
    let factor = row.(k) /. pivot_row.(k) in
    row.(k) <- factor;
    subtract_row row pivot_row (k + 1) factor
  done

(* Factor [m], and return the order of its rows and the sign of that permutation. *)
let decompose n m =
  let order = Array.init n (fun i -> i) in
  let scale = Array.map largest_entry m in
  if Array.exists (fun s -> s = 0.0) scale then raise Singular;
  let rec step k sign =
    if k >= n then sign
    else begin
      let weight i = abs_float m.(i).(k) /. scale.(order.(i)) in
      let p = best_index k n weight in
      if weight p < epsilon then raise Singular;
      swap m k p;
      swap order k p;
      eliminate_below n m k;
      step (k + 1) (if p = k then sign else -.sign)
    end in
  let sign = step 0 1.0 in
  (order, sign)

(* Solve L y = P b. *)
let substitute_forward n lu order b =
  let y = Array.make n 0.0 in
  for i = 0 to n - 1 do
    let row = lu.(i) in
    y.(i) <- b.(order.(i)) -. sum_range 0 i (fun j -> row.(j) *. y.(j))
  done;
  y

(* Solve U x = y. *)
let substitute_back n lu y =
  let x = Array.make n 0.0 in
  for i = n - 1 downto 0 do
    let row = lu.(i) in
    let known = sum_range (i + 1) n (fun j -> row.(j) *. x.(j)) in
    x.(i) <- (y.(i) -. known) /. row.(i)
  done;
  x

let substitute n lu order b = substitute_back n lu (substitute_forward n lu order b)

let residual n a x b =
  Array.init n (fun i ->
    let row = a.(i) in
    b.(i) -. sum_range 0 n (fun j -> row.(j) *. x.(j)))

(* Solve A x = b, then correct x by its residual for as long as that shrinks. *)
let solve rows b =
  let n = Array.length rows in
  if Array.length b <> n then invalid_arg "solve: each row needs one right-hand side";
  let a = copy_matrix n rows in
  let lu = copy_matrix n rows in
  let order, _ = decompose n lu in
  let rec refine x error =
    let r = residual n a x b in
    let size = largest_entry r in
    if size > 0.0 && size < error /. 2.0 then begin
      let correction = substitute n lu order r in
      refine (Array.mapi (fun i xi -> xi +. correction.(i)) x) size
    end
    else x in
  refine (substitute n lu order b) infinity

let determinant rows =
  let n = Array.length rows in
  let lu = copy_matrix n rows in
  match decompose n lu with
  | _, sign -> fold_range 0 n (fun i product -> product *. lu.(i).(i)) sign
  | exception Singular -> 0.0

let inverse rows =
  let n = Array.length rows in
  let lu = copy_matrix n rows in
  let order, _ = decompose n lu in
  let result = Array.make_matrix n n 0.0 in
  for j = 0 to n - 1 do
    let unit_vector = Array.make n 0.0 in
    unit_vector.(j) <- 1.0;
    let column = substitute n lu order unit_vector in
    for i = 0 to n - 1 do
      result.(i).(j) <- column.(i)
    done
  done;
  result

(* The number of pivots in the row echelon form of a matrix of any shape. *)
let rank rows =
  let height = Array.length rows in
  let width = Array.length rows.(0) in (* refuted: index *)
  let m = copy_matrix width rows in
  let tolerance = epsilon *. largest_entry (Array.map largest_entry m) in
  let rec reduce r c =
    if r >= height || c >= width then r
    else begin
      let p = best_index r height (fun i -> abs_float m.(i).(c)) in
      if abs_float m.(p).(c) <= tolerance then reduce r (c + 1)
      else begin
        swap m r p;
        for i = r + 1 to height - 1 do
          subtract_row m.(i) m.(r) c (m.(i).(c) /. m.(r).(c))
        done;
        reduce (r + 1) (c + 1)
      end
    end in
  reduce 0 0
