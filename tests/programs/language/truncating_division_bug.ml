(* fails: parity (-1) *)
let parity n =
  match n mod 2 with
  | 0 -> "even"
  | 1 -> "odd"
  | _ -> assert false (* refuted: assert *)

let () = assert (-7 / 2 = -3 && -7 mod 2 = -1)
