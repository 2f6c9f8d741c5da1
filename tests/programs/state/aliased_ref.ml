let main () =
  let d = ref 1 in
  let alias = ref !d in
  alias := 0;
  10 / !d
