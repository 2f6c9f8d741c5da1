(* fails: corner [||] *)
(*@ val Ends.last : a:'a array -> {v:int | v < len a} *)
(*@ val All.last : a:'a array -> {v:int | v < len a} *)
module Ends = struct let last a = Array.length a - 1 end
module All = struct include Ends end
let corner a = if Array.length a >= 0 then a.(All.last a) else 0 (* refuted: index *)
