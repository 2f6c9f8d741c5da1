module Pile : sig
  type t
  val create : unit -> t
  val push : t -> int -> unit
end = struct
  type t = { mutable items : int array; mutable size : int }

  let create () = { items = [| 0 |]; size = 0 }

  let push p x =
    if p.size = Array.length p.items then p.items <- Array.append p.items p.items;
    p.items.(p.size) <- x;
    p.size <- p.size + 1
end
