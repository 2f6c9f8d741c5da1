(* Only optional arguments before the first gap wait for the later call. *)
let f ~a ~b ~c () = 10 / a
let g () = let r = ref 1 in let h = f ~a:!r ~c:1 in r := 0; h ~b:1 ()
