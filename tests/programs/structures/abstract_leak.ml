module Scale : sig
  type t
  val make : int -> t
  val apply : t -> int
end = struct
  type t = { factor : int }

  let make factor = { factor }
  let apply t = 100 / t.factor
end

let unit () = Scale.make 1

module Client (X : sig val take : int -> unit end) = struct
  let run () = X.take 0
end
(* flags: --entry Scale.apply --entry unit --entry Client.run *)
