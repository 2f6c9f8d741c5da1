(* The slip: the strings are out of order, and reach `gap` through a polymorphic function. *)

(*@ val gap : x:'a -> {y:'a | x <= y} -> unit *)
let gap _ _ = ()

let between a b = gap a b  (* refuted: spec *)
let main () = between "b" "a"
