module Seeded = Hashtbl.MakeSeeded (struct
  type t = int
  let equal = Int.equal
  let hash seed key = seed + key
  let seeded_hash seed key = if key = 0 then seed else seed / key
end)

let table () : string Seeded.t = Seeded.create 16
let positive a = Bool.(Array.length a > 0 && a.(0) > 0)
let bold ppf = Format.pp_open_stag ppf (Format.String_tag "bold")
let first () = Bigarray.(Array1.init Float64 C_layout 3 float).{0}
let last () = Bigarray.(Array1.init Float64 Fortran_layout 3 float).{3}
let no_options () = Arg.parse [] ignore ""
