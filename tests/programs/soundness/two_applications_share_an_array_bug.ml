(* The slip: the two arrays have one type of element, so they may be one array. *)
(* fails: let a = [| Left.First.Off |] in flip a a *)

module Mark (E : sig type t end) = struct type t = On of E.t | Off end
module Outer (E : sig type t end) = struct
  module First = Mark (E)
  module Second = Mark (E)
end
module Left = Outer (Char)
module Right = Outer (Char)

let flip (a : Left.First.t array) (b : Right.Second.t array) =
  if Array.length a > 0 && Array.length b > 0 then begin
    a.(0) <- Off;
    b.(0) <- On 'x';
    match a.(0) with Off -> () | On _ -> assert false  (* refuted: assert *)
  end
