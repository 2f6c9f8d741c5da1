module Scale : sig
  type t
  val make : int array -> t
  val apply : t -> int
end = struct
  type t = { factor : int }

  (*@ val make : {v:int | 0 < v} array -> t *)
  let make a = { factor = (if Array.length a > 0 then a.(0) else 1) }
  let apply t = 100 / t.factor
end
