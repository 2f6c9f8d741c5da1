(* fails: f [| 1 |] *)
module Count : sig
  type t

  val zero : t
  val of_ints : int array -> t array
end = struct
  type t = int

  let zero = 0
  let of_ints a = a
end

let f a =
  let counts = Count.of_ints a in
  if Array.length a = 0 || a.(0) = 0 then invalid_arg "f";
  Array.fill counts 0 (Array.length counts) Count.zero;
  10 / a.(0) (* refuted: divisor *)
