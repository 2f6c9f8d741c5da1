module Average : sig
  val of_list : int list -> int
end = struct
  let divide total count = total / count
  let of_list items = divide (List.fold_left ( + ) 0 items) (max 1 (List.length items))
end
