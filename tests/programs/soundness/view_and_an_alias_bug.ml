(* fails: let a = [| 1 |] in f a a *)
let check a = Array.iter (fun x -> if x = 0 then invalid_arg "check") a

let f a b =
  check a;
  Array.fill b 0 (Array.length b) 0;
  Array.map (fun x -> 10 / x) a (* refuted: divisor *)
