module Mark (E : sig type t end) = struct type t = On of E.t | Off end
module Other (E : sig type t end) = struct type t = On of E.t | Off end
module Outer (E : sig type t end) = struct
  module First = Mark (E)
  module Second = Other (E)
end
module Left = Outer (Char)
module Right = Outer (Char)

let flip (a : Left.First.t array) (b : Right.Second.t array) =
  if Array.length a > 0 && Array.length b > 0 then begin
    a.(0) <- Off;
    b.(0) <- On 'x';
    match a.(0) with Off -> () | On _ -> assert false
  end
