(* fails: peek { text = ""; pos = 0 } *)
type reader = { text : string; mutable pos : int }

let exhausted r = r.pos < 0 || r.pos > String.length r.text

let peek r =
  if exhausted r then None
  else Some r.text.[r.pos] (* refuted: index *)
