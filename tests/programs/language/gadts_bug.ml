type _ term =
  | Int : int -> int term
  | Zero : int term
  | Bool : bool -> bool term
  | Pair : 'a term * 'b term -> ('a * 'b) term

let rec size : type a. a term -> int = function
  | Int _ | Zero | Bool _ -> 1
  | Pair (left, right) -> size left + size right

let number : int term -> int = function Int n -> n (* refuted: match *)
let first (Pair (left, _)) = left
let truth : bool term -> bool = function Bool b -> b | _ -> .
let absent : bool term option -> int = function None -> 0 (* refuted: match *)

type shown = Shown : { value : 'a; show : 'a -> string } -> shown

let initial (Shown { value; show }) =
  let text = show value in
  text.[0] (* unproved: index *)
(* fails: number Zero *)
