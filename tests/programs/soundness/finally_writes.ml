let f () =
  let r = ref 1 in
  Fun.protect ~finally:(fun () -> r := 2) ignore;
  10 / !r
