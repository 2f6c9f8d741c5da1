let get = function Some x -> x | None -> 0

let main () =
  let failure = if Random.bool () then Some Exit else Some Exit in
  match failure with Some _ -> get None | None -> assert false

(*@ val deep : {v:int | v <= index} array -> unit *)
let deep _ = ()
