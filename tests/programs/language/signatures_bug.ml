(* fails: Average.of_list [] *)
module Average : sig
  val of_list : int list -> int
end = struct
  let divide total count = total / count (* refuted: divisor *)
  let of_list items = divide (List.fold_left ( + ) 0 items) (max 0 (List.length items))
end
