(* fails: main () *)
let make seen =
  let exception Own in
  match seen with
  | None -> (Some Own, 0)
  | Some e -> (None, match e with Own -> 1 | _ -> 0)

let main () =
  let e, _ = make None in
  let _, n = make e in
  10 / n (* unproved: divisor *)
