(* The slip: the product forgets that its second operand was transposed. *)

(* Matrix products and powers, on two-dimensional Bigarrays. *)

open Bigarray

type matrix = (float, float64_elt, c_layout) Array2.t

let fold_range lo hi f init =
  let rec loop i acc = if i < hi then loop (i + 1) (f i acc) else acc in
  loop lo init

let tabulate rows columns f : matrix =
  let m = Array2.create float64 c_layout rows columns in
  for i = 0 to rows - 1 do
    for j = 0 to columns - 1 do
      m.{i, j} <- f i j
    done
  done;
  m

let identity n = tabulate n n (fun i j -> if i = j then 1.0 else 0.0)

let transpose (m : matrix) =
  let rows = Array2.dim1 m and columns = Array2.dim2 m in
  tabulate columns rows (fun i j -> m.{j, i})

(* Transposing [b] first lets the inner loop walk along rows of both operands. *)
let multiply (a : matrix) (b : matrix) =
  let inner = Array2.dim2 a in
  let bt = transpose b in
  let cell i j = fold_range 0 inner (fun k sum -> sum +. (a.{i, k} *. bt.{k, j})) 0.0 in (* refuted: index *)
  tabulate (Array2.dim1 a) (Array2.dim2 b) cell

let matmult (a : matrix) (b : matrix) =
  if Array2.dim2 a <> Array2.dim1 b then invalid_arg "matmult: the shapes do not fit";
  multiply a b

(* [m] to the power [e], by repeated squaring. *)
let power (m : matrix) e =
  let n = Array2.dim1 m in
  if Array2.dim2 m <> n then invalid_arg "power: the matrix is not square";
  if e < 0 then invalid_arg "power: the exponent is negative";
  let rec loop acc base e =
    if e = 0 then acc
    else begin
      let acc = if e mod 2 = 1 then multiply acc base else acc in
      if e = 1 then acc else loop acc (multiply base base) (e / 2)
    end in
  loop (identity n) m e
