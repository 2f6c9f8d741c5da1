let rewind () = Arg.current := 0 (* unsupported: "Arg.current" *)
let first a = if Array.length a > 0 then a.(0) else 0
