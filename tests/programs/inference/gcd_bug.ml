(* fails: reduce 0 0 *)
let rec gcd a b = if b = 0 then a else gcd b (a mod b)

let reduce top bottom =
  if top >= 0 && bottom >= 0 then top / gcd bottom top else 0 (* refuted: divisor *)
