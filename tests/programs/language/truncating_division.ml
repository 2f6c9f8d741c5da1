let parity n =
  match n mod 2 with
  | 0 -> "even"
  | 1 | -1 -> "odd"
  | _ -> assert false

let () = assert (-7 / 2 = -3 && -7 mod 2 = -1)
