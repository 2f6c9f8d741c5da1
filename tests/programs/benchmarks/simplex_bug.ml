(* The slip: the first slack variable is taken for an unknown. *)

(* The simplex method in two phases: maximise c.x subject to A x <= b and x >= 0.

   With m constraints and n unknowns, the tableau t has m + 1 rows and n + 1 columns. Row i says
   that the variable basic.(i) equals t.{i, n} minus the sum of t.{i, j} times the variable
   nonbasic.(j), and row m says the same of the objective. Variables 0 to n - 1 are the unknowns,
   and the rest are slack. Ties go to the lowest variable (Bland's rule), so no phase cycles. *)

open Bigarray

type tableau = (float, float64_elt, c_layout) Array2.t

type outcome =
  | Optimal of float * float array
  | Infeasible
  | Unbounded

let epsilon = 1e-9

(* Of the indices below [count] that are [eligible], one that no other is [better] than. *)
let choose count eligible better =
  let rec scan i best =
    if i >= count then best
    else if not (eligible i) then scan (i + 1) best
    else begin
      match best with
      | None -> scan (i + 1) (Some i)
      | Some b -> scan (i + 1) (if better i b then Some i else best)
    end in
  scan 0 None

let for_all_but count skipped f =
  for i = 0 to count - 1 do
    if i <> skipped then f i
  done

let make_tableau m n a b c : tableau =
  let t = Array2.create float64 c_layout (m + 1) (n + 1) in
  for i = 0 to m - 1 do
    let row = a.(i) in
    if Array.length row <> n then invalid_arg "simplex: a row has the wrong length";
    for j = 0 to n - 1 do
      t.{i, j} <- row.(j)
    done;
    t.{i, n} <- b.(i)
  done;
  for j = 0 to n - 1 do
    t.{m, j} <- -.c.(j)
  done;
  t.{m, n} <- 0.0;
  t

(* Solve [row] for the variable of [column], and substitute that into every other row. *)
let eliminate (t : tableau) row column =
  let height = Array2.dim1 t and width = Array2.dim2 t in
  let inverse = 1.0 /. t.{row, column} in
  for_all_but width column (fun j -> t.{row, j} <- t.{row, j} *. inverse);
  t.{row, column} <- inverse;
  for_all_but height row (fun i ->
    let factor = t.{i, column} in
    if factor <> 0.0 then begin
      for_all_but width column (fun j -> t.{i, j} <- t.{i, j} -. (factor *. t.{row, j}));
      t.{i, column} <- -.factor *. inverse
    end)

let pivot t basic nonbasic row column =
  eliminate t row column;
  let leaving : int = basic.(row) in
  basic.(row) <- nonbasic.(column);
  nonbasic.(column) <- leaving

(* The column of the lowest variable whose coefficient in [row] is negative. *)
let negative_column n (t : tableau) (nonbasic : int array) row =
  choose n
    (fun j -> t.{row, j} < -.epsilon)
    (fun j k -> nonbasic.(j) < nonbasic.(k))

(* The row of the lowest variable whose value is negative. *)
let violated_row m n (t : tableau) (basic : int array) =
  choose m
    (fun i -> t.{i, n} < -.epsilon)
    (fun i k -> basic.(i) < basic.(k))

(* The row whose variable reaches zero first as the variable of [column] grows. *)
let tightest_row m n (t : tableau) (basic : int array) column =
  let ratio i = t.{i, n} /. t.{i, column} in
  let tighter i k =
    let gap = ratio i -. ratio k in
    if abs_float gap > epsilon then gap < 0.0 else basic.(i) < basic.(k) in
  choose m (fun i -> t.{i, column} > epsilon) tighter

(* Phase one: pivot until no variable is negative, if that can be done. *)
let rec make_feasible m n t basic nonbasic =
  match violated_row m n t basic with
  | None -> true
  | Some row ->
    (match negative_column n t nonbasic row with
     | None -> false
     | Some column ->
       pivot t basic nonbasic row column;
       make_feasible m n t basic nonbasic)

(* Phase two: pivot until the objective cannot grow, unless nothing limits it. *)
let rec make_optimal m n t basic nonbasic =
  match negative_column n t nonbasic m with
  | None -> true
  | Some column ->
    (match tightest_row m n t basic column with
     | None -> false
     | Some row ->
       pivot t basic nonbasic row column;
       make_optimal m n t basic nonbasic)

let read_solution m n (t : tableau) basic =
  let x = Array.make n 0.0 in
  for i = 0 to m - 1 do
    let variable = basic.(i) in
    if variable <= n then x.(variable) <- t.{i, n} (* refuted: index *)
  done;
  Optimal (t.{m, n}, x)

let simplex a b c =
  let m = Array.length a and n = Array.length c in
  if Array.length b <> m then invalid_arg "simplex: each row needs one bound";
  let t = make_tableau m n a b c in
  let nonbasic = Array.init n (fun j -> j) in
  let basic = Array.init m (fun i -> n + i) in
  if not (make_feasible m n t basic nonbasic) then Infeasible
  else if not (make_optimal m n t basic nonbasic) then Unbounded
  else read_solution m n t basic
