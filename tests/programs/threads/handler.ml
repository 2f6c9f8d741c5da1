(* To ignore a signal runs no code. *)
let () = Sys.set_signal Sys.sigpipe Sys.Signal_ignore
let table = Array.make 4 0
let cursor = ref 0
let move n = if n >= 0 then cursor := n
let current () = if !cursor < 4 then table.(!cursor) else 0
