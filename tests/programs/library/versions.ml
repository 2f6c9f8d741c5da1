let grid rows columns =
  if rows < 0 || columns < 0 then [||] else Array.make_matrix rows columns 0

let header () = Bytes.get (Bytes.create Marshal.header_size) 15
let stem name = Option.value (Filename.chop_suffix_opt ~suffix:".ml" name) ~default:name
let widen margin = if 10 < margin && margin < 1000 then Format.set_geometry ~max_indent:10 ~margin

module List = struct
  let hd _ = 0
end

open Pervasives

let first a = if Pervasives.( > ) (Array.length a) 0 then a.(0) else List.hd []
