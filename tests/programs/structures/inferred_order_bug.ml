(* The slip: the comparison is the wrong way round. *)
(* fails: main [0; 1] *)

let rec insert (x : int) l =
  match l with y :: rest when y > x -> y :: insert x rest | _ -> x :: l

let rec check = function
  | x :: (y :: _ as rest) -> assert (x <= y); check rest  (* refuted: assert *)
  | _ -> ()

let main l = check (List.fold_left (fun sorted x -> insert x sorted) [] l)
