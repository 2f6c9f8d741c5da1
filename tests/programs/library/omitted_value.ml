let watch x = Gc.finalise ignore x (* unsupported: "finalise" *)
let weak () = Ephemeron.K1.create () (* unsupported: "Ephemeron" *)
let first a = if Array.length a > 0 then a.(0) else 0
