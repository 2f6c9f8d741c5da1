(* fails: let next = counter () in (next (), next (), next (), next ()) *)
let counter () =
  let names = [| "a"; "b"; "c" |] and turn = ref 0 in
  fun () ->
    let name = names.(!turn) in (* refuted: index *)
    turn := if !turn < 3 then !turn + 1 else 0;
    name
