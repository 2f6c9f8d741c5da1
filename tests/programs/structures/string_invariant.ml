type 'a interval = Empty | Between of 'a * 'a

(*@ measure proper = Empty -> true | Between (low, high) -> low < high *)
(*@ invariant interval(i) : proper i *)

let check (i : int interval) =
  match i with Empty -> () | Between (low, high) -> assert (low < high)
