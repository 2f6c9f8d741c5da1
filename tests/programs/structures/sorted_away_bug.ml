(* The slip: sorting moves the elements to other indices. *)
(* fails: depths 3 *)

let depths n =
  if n <= 0 then invalid_arg "depths";
  let parent = Array.init n (fun i -> i / 2) in
  Array.sort (fun a b -> compare b a) parent;
  for i = 0 to n - 1 do
    ignore (Array.make (i - parent.(i)) 0)  (* refuted: size *)
  done
