module Index : sig
  type t
  type box = { inside : t }
  val first : t
  val boxed : box
  val get : t -> int
end = struct
  type t = int
  type box = { inside : t }

  let first = 0
  let boxed = { inside = 7 }
  let get i = if i >= 0 && i < 2 then [| 1; 2 |].(i) else 0
end
