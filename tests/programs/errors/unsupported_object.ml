let point = object method x = 1 end (* unsupported: "object" *)
let first a = a.(0) (* unproved: index *)
let safe_first a = if Array.length a > 0 then a.(0) else 0
