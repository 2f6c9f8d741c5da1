let counter () =
  let names = [| "a"; "b"; "c" |] and turn = ref 0 in
  fun () ->
    let name = names.(!turn) in
    turn := if !turn < 2 then !turn + 1 else 0;
    name
