module Scale : sig
  type t
  type draft
  val unit : unit -> t
  val draft : unit -> draft
  val apply : t -> int
end = struct
  type t = { factor : int }
  type draft = t

  let unit () = { factor = 1 }
  let draft () = { factor = 0 }
  let apply t = 100 / t.factor
end
