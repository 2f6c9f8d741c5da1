type _ term =
  | Int : int -> int term
  | Zero : int term
  | Bool : bool -> bool term
  | Pair : 'a term * 'b term -> ('a * 'b) term

let rec size : type a. a term -> int = function
  | Int _ | Zero | Bool _ -> 1
  | Pair (left, right) -> size left + size right

let number : int term -> int = function Int n -> n | Zero -> 0
let first (Pair (left, _)) = left
let truth : bool term -> bool = function Bool b -> b | _ -> .
let absent : string term option -> int = function None -> 0

type shown = Shown : { value : 'a; show : 'a -> string } -> shown

let initial (Shown { value; show }) =
  let text = show value in
  if text = "" then ' ' else text.[0]
