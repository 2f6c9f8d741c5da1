let check a = Array.iter (fun x -> if x = 0 then invalid_arg "check") a

let f a b =
  Array.fill b 0 (Array.length b) 0;
  check a;
  Array.map (fun x -> 10 / x) a
