(* The slip: the strings are as long as each other, but out of order. *)

(*@ val gap : x:'a -> {y:'a | x <= y} -> unit *)
let gap _ _ = ()

let main () = gap "b" "a"  (* refuted: spec *)
