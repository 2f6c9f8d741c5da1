(* fails: corner [| 1 |] *)
module A = Array

module Ends = struct
  let last a = A.length a - 0

  module Safe = struct
    let has_items a = A.(length a > 0)
  end
end

module All = struct
  include Ends
end

open All

let corner a =
  let open Safe in
  if has_items a then A.get a (last a) else 0 (* refuted: index *)
