(* OCaml 4 calls the one, and OCaml 5 the other. *)
module Seeded = Hashtbl.MakeSeeded (struct
  type t = int
  let equal = Int.equal
  let hash seed key = seed / key (* unproved: divisor *)
  let seeded_hash seed key = seed / key (* unproved: divisor *)
end)

let has_zero () = Seeded.mem (Seeded.create 16) 0
let positive a = Bool.(Array.length a > 0 || a.(0) > 0) (* refuted: index *)
let first () = Bigarray.(Array1.init Float64 Fortran_layout 3 float).{0} (* refuted: index *)
let any layout = Bigarray.(Array1.init Float64 layout 3 float).{0} (* refuted: index *)
let overwrite (pair : int * int) = Obj.set_field (Obj.repr pair) 0 (Obj.repr 0) (* unproved: index *)
let shrink h = Hashtbl.filter_map_inplace (fun _ _ -> Hashtbl.reset h; None) h (* unproved: argument *)
let rewind () = Arg.current := -2 (* unproved: argument "Arg.current" *)
(* fails: has_zero () *)
