module M : sig
  type 'a t = unit -> [ `Nil | `Node of 'a * 'a t list ]
  type doc = [ `Text of int | `Group of doc list ]
  type hidden
  val leaf : 'a -> 'a t
  val size : 'a t -> int
  val width : doc -> int
  val text : int -> doc
  val hide : doc -> hidden
  val show : hidden -> doc
end = struct
  type 'a t = unit -> [ `Nil | `Node of 'a * 'a t list ]
  type doc = [ `Text of int | `Group of doc list ]
  type hidden = doc

  let leaf x : _ t = fun () -> `Node (x, [])

  let rec size (t : _ t) =
    match t () with `Nil -> 0 | `Node (_, ts) -> List.fold_left (fun n t -> n + size t) 1 ts

  let rec width : doc -> int = function
    | `Text n -> if n > 0 then 80 / n else 0
    | `Group docs -> List.fold_left (fun n d -> max n (width d)) 0 docs

  let text n : doc = `Text n
  let hide d = d
  let show d = d
end
