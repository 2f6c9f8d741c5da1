(* fails: first [||] *)
external size : 'a array -> int = "%array_length"
external peek : 'a array -> int -> 'a = "%array_safe_get"

let first a = if size a >= 0 then Some (peek a 0) else None (* refuted: index *)
