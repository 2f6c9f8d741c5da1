(* flags: --front-end builtin *)
(* What needs the equation `a = int` is skipped, so the result is not taken to be `fallback`. *)
type _ kind = Int : int kind | Bool : bool kind

let default : type a. a kind -> a -> a =
 fun kind fallback -> match kind with Int -> 0 | Bool -> fallback (* unsupported: "equation" *)

let main () = 10 / default Int 5 (* unproved: divisor *)
