(* fails: fill (Bigarray.Array2.create Bigarray.int Bigarray.c_layout 2 1) *)
open Bigarray

let fill (m : (int, int_elt, c_layout) Array2.t) =
  for i = 0 to Array2.dim1 m - 1 do
    for j = 0 to Array2.dim1 m - 1 do
      m.{i, j} <- i + j (* refuted: index *)
    done
  done
