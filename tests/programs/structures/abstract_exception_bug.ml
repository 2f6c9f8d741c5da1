(* The slip: the function in the exception is handed a scale of zero. *)
(* fails: visit (Visit (fun s -> ignore (Scale.apply s))) *)

module Scale : sig
  type t
  val make : int -> t
  val apply : t -> int
end = struct
  type t = { factor : int }
  
  let make factor = { factor }
  let apply t = 100 / t.factor  (* unproved: divisor *)
end

exception Visit of (Scale.t -> unit)

let unit () = Scale.make 1
let visit = function Visit f -> f (Scale.make 0) | _ -> ()
(* flags: --entry Scale.apply --entry unit --entry visit *)
