(* flags: --front-end ocaml *)
(* A function of a recursive module is checked for what the others pass. *)
module rec Outer : sig val share : int -> int end = struct
  let share n = if n > 0 then Inner.share (n - 1) else 0
end

and Inner : sig val share : int -> int end = struct
  let share n = if n > 0 then 100 / n else Outer.share n
end
