(* fails: reset 5; (try reset 1 with Exit -> ()); final () *)
let items = ref [| 0 |]
let last = ref 0
let set_last n = if n = 1 then raise Exit else last := n - 1

let reset n =
  if 0 < n && n < 100 then begin
    items := Array.of_list (List.init n (fun i -> i));
    set_last n
  end

let final () = !items.(!last) (* refuted: index *)
