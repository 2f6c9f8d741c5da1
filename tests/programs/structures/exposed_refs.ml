(* Callers reach these refs only through the functions. *)
(* flags: --entry grow --entry last *)

let data = ref [| 0 |]
let size = ref 0
let grow () = data := [| 0; 0 |]; size := 2
let last () = if !size > 0 then !data.(!size - 1) else 0
