(* The slip: the top is set past the new array. *)

type 'a stack = { mutable items : 'a array; mutable top : int }

(*@ invariant stack(s) : 0 <= s.top && s.top <= len s.items *)

let peek s = if s.top = 0 then None else Some s.items.(s.top - 1)

let reset s x =
  s.items <- [| x |];
  s.top <- 2  (* refuted: spec *)
