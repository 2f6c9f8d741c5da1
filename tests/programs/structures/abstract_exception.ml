module Scale : sig
  type t
  val make : int -> t
  val apply : t -> int
end = struct
  type t = { factor : int }
  
  let make factor = { factor }
  let apply t = 100 / t.factor
end

exception Visit of (int -> unit)

let unit () = Scale.make 1
let visit = function Visit f -> f 0 | _ -> ()
(* flags: --entry Scale.apply --entry unit --entry visit *)
