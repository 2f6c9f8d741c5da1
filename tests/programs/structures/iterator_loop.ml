let checksum s =
  let lanes = Array.make 3 0 and lane = ref 0 in
  String.iter
    (fun c ->
      lanes.(!lane) <- Char.code c;
      incr lane;
      if !lane = 3 then lane := 0)
    s;
  lanes.(!lane)
