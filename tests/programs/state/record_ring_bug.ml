type ring = { slots : int array; mutable next : int }

let ring = { slots = Array.make 8 0; next = 0 }

let record x =
  ring.slots.(ring.next) <- x;  (* refuted: index *)
  ring.next <- (if ring.next = 8 then 0 else ring.next + 1)
(* fails: for i = 0 to 8 do record i done *)
