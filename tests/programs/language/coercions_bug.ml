module Positive : sig
  type t = private int
  val make : int -> t
end = struct
  type t = int
  let make n = if n >= 0 then n else 1
end

let share n = 100 / (Positive.make n :> int) (* refuted: divisor *)

type light = [ `Red | `Green ]
type signal = [ light | `Off ]

let wait (light : light) = match (light :> signal) with `Red -> 30 | `Green | `Off -> 0

let is_lit (signal : signal) = match signal with #light -> true (* refuted: match *)
let is_red = function #light as light -> wait light > 0 | `Off -> false
(* fails: share 0 *)
