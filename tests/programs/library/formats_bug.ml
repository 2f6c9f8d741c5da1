(* fails: numbered 1 "a" *)
let complain format = Printf.ksprintf (fun reason -> Error reason) format (* refuted: argument "%[a-z]" *)
let line = format_of_string "%d: %[a-z]"
let numbered n s = complain (line ^^ "%!") n s
let either wide = Printf.sprintf (if wide then "%8d" else "%_d%d") 1 (* refuted: argument *)
let each n = List.iter (fun format -> Printf.printf format n) [ "%d"; "%d%_s" ] (* refuted: argument *)
let boxed n = Format.kasprintf Fun.id "@[%d%_c@]" n (* refuted: argument *)
let star s = Scanf.sscanf s "%*d" (fun width n -> width + n) (* unproved: argument *)
let scan s format = Scanf.sscanf s format Fun.id (* unproved: argument "a width after `-`" *)
let number s = scan s "%-3d" + 1

(* The format is used only once it has its argument, when the `try` is over. *)
let later n =
  let print = try Printf.sprintf "%_s%d" with Invalid_argument _ -> string_of_int in (* refuted: argument *)
  print n

(* A caller can pass any format. *)
let log format = Printf.eprintf format (* refuted: argument *)
let log_all formats = List.iter (fun format -> Printf.eprintf format) formats (* unproved: argument "`%[` or `%_`" *)
