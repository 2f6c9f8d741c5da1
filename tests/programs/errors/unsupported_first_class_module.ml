module type S = sig val n : int end

let size (m : (module S)) = let module M = (val m) in M.n (* unsupported: "first-class" *)
let half n = n / 2
