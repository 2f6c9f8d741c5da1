(* fails: lookup 7 *)
module type SIZE = sig
  val size : int
end

module Table (S : SIZE) = struct
  let cells = Array.make (max 1 S.size) 0
  let find key = if key < 0 then 0 else cells.(key mod 8) (* refuted: index *)
end

module Small = Table (struct let size = 4 end)

let lookup key = Small.find key
