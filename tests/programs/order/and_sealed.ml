(* `&&` stays lazy through a signature that declares it `external`. *)
module M : sig external ( && ) : bool -> bool -> bool = "%sequand" end = struct
  external ( && ) : bool -> bool -> bool = "%sequand"
end
let f () = M.(false && assert false)
