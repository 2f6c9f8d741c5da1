(* The slip: a second application finds the count at 0. *)

open struct let count = ref (-1) end
module F () = struct
  let () = incr count
  let x = [| 1 |].(!count)  (* unproved: index *)
end
