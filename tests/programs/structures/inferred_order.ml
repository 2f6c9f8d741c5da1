let rec insert (x : int) l =
  match l with y :: rest when y < x -> y :: insert x rest | _ -> x :: l

let rec check = function
  | x :: (y :: _ as rest) -> assert (x <= y); check rest
  | _ -> ()

let main l = check (List.fold_left (fun sorted x -> insert x sorted) [] l)
