(* flags: --front-end ocaml *)
(* A method may be overridden, and the `let` of a constrained class runs for each object. *)
class scale = object (self)
  method unit = 1
  method convert n = n / self#unit (* refuted: divisor *)
end

class broken = object inherit scale method! unit = 0 end

let converted () = (new broken)#convert 1

let free = ref 1

class taker = (let () = free := 0 in object end : object end)

let split n =
  free := 1;
  ignore (new taker);
  n / !free (* refuted: divisor *)
