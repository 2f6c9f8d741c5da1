(* fails: pad "ab" *)
let pad s =
  let n = String.length s in
  let b = Bytes.make (n + 2) ' ' in
  Bytes.blit_string s 0 b 1 n;
  Bytes.set b (n + 2) '|'; (* refuted: index *)
  Bytes.to_string b
