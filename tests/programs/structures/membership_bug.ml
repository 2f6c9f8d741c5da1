(* The slip: the key that is looked up is not the one stored. *)

(*@ measure keys = [] -> empty | (k, _) :: rest -> union (singleton k) (keys rest) *)

(*@ val find : k:int -> {l:(int * 'a) list | mem k (keys l)} -> 'a *)
let rec find k = function
  | [] -> assert false
  | (key, data) :: rest -> if key = k then data else find k rest

let second a b = find b [ (a, "first"); (b + 1, "second") ]  (* refuted: spec *)
