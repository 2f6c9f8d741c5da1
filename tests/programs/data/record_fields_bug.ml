(* fails: main [| 1 |] *)
type 'a cursor = { items : 'a array; at : int }

let current c = c.items.(c.at) (* refuted: index *)
let advance c = if c.at < Array.length c.items then { c with at = c.at + 1 } else c
let main items = if Array.length items > 0 then Some (current (advance { items; at = 0 })) else None
