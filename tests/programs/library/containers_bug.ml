(* fails: main 0 *)
module Names = Map.Make (String)

let main n =
  let table = Hashtbl.create 8 and queue = Queue.create () in
  if n >= 0 then Hashtbl.replace table "n" n;
  Hashtbl.iter (fun _ d -> Queue.add d queue) table;
  let map = Names.singleton "first" (Queue.pop queue) in
  10 / Names.find "first" map (* refuted: divisor *)
