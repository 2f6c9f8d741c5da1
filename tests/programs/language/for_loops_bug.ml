(* fails: sorted [| 1 |] *)
let sorted a =
  let ok = ref true in
  for i = 0 to Array.length a - 1 do
    if a.(i) > a.(i + 1) then ok := false (* refuted: index "need `i + 1 < len a`" *)
  done;
  !ok

let print_backwards a =
  for i = Array.length a - 1 downto 0 do
    print_int a.(i)
  done
