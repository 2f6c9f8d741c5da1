(* The slip: one of the refs is itself an entry, so callers may write it. *)
(* flags: --entry grow --entry last --entry size *)
(* fails: size := 5; last () *)

let data = ref [| 0 |]
let size = ref 0
let grow () = data := [| 0; 0 |]; size := 2
let last () = if !size > 0 then !data.(!size - 1) else 0  (* refuted: index *)
