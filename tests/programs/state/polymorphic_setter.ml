let set r x = r := x

let main c =
  let r = ref [ 1 ] in
  if c > Random.int 3 then set r [ 1; 2 ] else (ignore (Random.int 4); set r [ 3 ]);
  List.hd !r
