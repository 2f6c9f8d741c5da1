(* Each of these fails in some versions of OCaml only, so none is proved, and none has a witness. *)
let grid columns = Array.make_matrix 0 columns 0 (* unproved: size *)
let header () = Bytes.get (Bytes.create Marshal.header_size) 16 (* unproved: index *)
let size () = Marshal.data_size (Bytes.create 16) 0 (* unproved: range *)
let stem name = Filename.chop_suffix ("old" ^ name) ".ml" (* unproved: argument *)
let widen margin = if 10 < margin then Format.set_geometry ~max_indent:10 ~margin (* unproved: argument *)

(* OCaml 5.3 has a `List.take`, and only OCaml 4 has a `String.copy`. *)
let take _ l = l
let none l = List.(take (-1) l) (* unsupported: "`take`" *)
let copy s = s ^ "."
let sentence s = String.(copy s) (* unsupported: "the version of OCaml" *)
