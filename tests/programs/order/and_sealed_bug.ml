(* fails: f () *)
module M : sig val ( && ) : bool -> bool -> bool end = struct
  external ( && ) : bool -> bool -> bool = "%sequand"
end
let f () = M.(false && assert false) (* refuted: assert *)
