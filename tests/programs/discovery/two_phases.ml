(* The follower waits for half of the way, and then keeps pace. *)
let race () =
  let rec go lead follow =
    if lead >= 100 then follow
    else if lead < 50 then go (lead + 1) follow
    else go (lead + 1) (follow + 1)
  in
  assert (go 0 0 = 50)
