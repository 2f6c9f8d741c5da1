(* fails: alternate [| 1 |] *)
let rec plus a i = if i < Array.length a then a.(i) + minus a (i + 1) else 0
and minus a i = if i <= Array.length a then plus a (i + 1) - a.(i) else 0 (* refuted: index "need `i < len a`" *)

let alternate a = plus a 0
