(* The slip: only a functor that may never be applied tests the index. *)

open struct let n = read_int () end
let get () = [| 1 |].(n)  (* refuted: index *)
module F () = struct let () = if n <> 0 then failwith "n" end
