(* fails: initial "" *)
module Text = struct
  include String
end

let initial s = if Text.length s >= 0 then Text.get s 0 else ' ' (* refuted: index *)
