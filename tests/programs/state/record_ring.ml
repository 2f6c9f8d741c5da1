type ring = { slots : int array; mutable next : int }

let ring = { slots = Array.make 8 0; next = 0 }

let record x =
  ring.slots.(ring.next) <- x;
  ring.next <- (if ring.next = 7 then 0 else ring.next + 1)
