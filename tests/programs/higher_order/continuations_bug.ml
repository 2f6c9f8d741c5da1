(* fails: main [||] *)
let with_last a found missing =
  if Array.length a >= 0 then found (Array.length a - 1) else missing ()

let main a = with_last a (fun i -> a.(i)) (fun () -> 0) (* refuted: index *)
