let complain format = Printf.ksprintf (fun reason -> Error reason) format
let line = format_of_string "%d: %s"
let pad n = Format.asprintf "@[<hov 2>%-*d@]" n n
let numbered n s = complain (line ^^ "%!") n s
let either wide = Printf.sprintf (if wide then "%8d" else "%-3d") 1
let each n = List.iter (fun format -> Printf.printf format n) [ "%d"; "%x" ]
let quiet n = Printf.ifprintf stdout "%_d%d" n
let read s = Scanf.sscanf s "%_d %3d %[a-z]" (fun n word -> (n, word))
let scan s format = Scanf.sscanf s format Fun.id
let number s = scan s "%_-3d %d" + 1
let tried () = try Printf.sprintf "%_d" with Invalid_argument _ -> "" (* handled: argument *)

(*@ val log : {f:('a, out_channel, unit) format | unprintable f = 0} -> 'a *)
let log format = Printf.eprintf format
