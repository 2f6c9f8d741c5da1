(* The slip: the sorted list is reversed. *)
(* fails: gaps [0; 1] *)

let gaps l =
  let rec between = function
    | x :: (y :: _ as rest) -> Array.make (y - x) 0 :: between rest  (* refuted: size *)
    | _ -> []
  in
  between (List.rev (List.sort compare (List.filter (fun x -> x >= 0) l)))
