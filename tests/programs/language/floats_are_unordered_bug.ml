(* fails: trichotomy nan 0.0 *)
let trichotomy (x : float) y = assert (x < y || x >= y) (* refuted: assert *)
