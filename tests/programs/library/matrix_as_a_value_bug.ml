module Board : sig
  type t

  val create : int -> int -> int -> t
end = struct
  type t = int array array

  let create = Array.make_matrix (* refuted: size *)
end

let sized make n = make n n 0

let corner () =
  let matrix = sized Array.make_matrix 2 in
  matrix.(1) <- [||];
  matrix.(1).(1) (* refuted: index *)
