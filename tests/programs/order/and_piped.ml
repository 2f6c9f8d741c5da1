(* `&&` is lazy when one application has both of its arguments. *)
let f () = let r = ref 1 in let _ = (&&) false (r := 0; true) in 10 / !r
