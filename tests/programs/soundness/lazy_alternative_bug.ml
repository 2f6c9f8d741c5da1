(* fails: f false *)
let f b = match lazy (raise Exit) with _ | (lazy 1) -> assert (b) (* refuted: assert *)
