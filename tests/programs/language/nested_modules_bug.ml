(* fails: corner [| 1 |] *)
module A = Array

module Ends = struct
  let last a = A.length a

  module Test = struct
    let has_items a = A.(length a > 0)
  end
end

open Ends

let corner a =
  let open Test in
  if has_items a then A.get a (last a) else 0 (* refuted: index *)
