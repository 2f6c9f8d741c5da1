module Pair : sig
  type t
  val make : unit -> t
  val grow : t -> (unit -> unit) -> unit
  val last : t -> int
end = struct
  type t = { mutable keys : int array; mutable data : int array }

  let make () = { keys = [| 0 |]; data = [| 0 |] }

  let grow t notify =
    let n = Array.length t.keys + 1 in
    t.keys <- Array.make n 0;
    t.data <- Array.make n 0;
    notify ()

  let last t = t.data.(Array.length t.keys - 1)
end
