(* fails: gaps [||] *)
let gaps a =
  Array.init (Array.length a - 1) (fun i -> a.(i + 1) - a.(i)) (* refuted: size *)
