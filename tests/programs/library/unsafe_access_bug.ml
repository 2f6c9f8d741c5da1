(* fails: checksum "a" *)
let checksum s =
  let sum = ref 0 in
  for i = -1 to String.length s - 1 do
    sum := !sum lxor Char.code (String.unsafe_get s i) (* refuted: index *)
  done;
  !sum
