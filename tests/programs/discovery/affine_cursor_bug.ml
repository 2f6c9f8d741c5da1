(* fails: triple [| 1; 2 |] *)
let triple src =
  let n = Array.length src in
  let dst = Array.make (3 * n) 0 in
  let rec go i j =
    if i < n then begin
      dst.(j + 2) <- src.(i); (* refuted: index *)
      go (i + 1) (j + 4)
    end
  in
  go 0 0;
  dst
