(* fails: halves [| 1; 2 |] *)
let split n = (n / 2, n - (n / 2) + 1)

let halves a =
  let left, right = split (Array.length a) in
  (Array.sub a 0 left, Array.sub a left right) (* refuted: range *)
