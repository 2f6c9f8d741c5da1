(* type: room : s:stack -> int *)
type stack = { mutable used : int; mutable data : int array }

let create () = { used = 0; data = [||] }

let push s x =
  if s.used = Array.length s.data then s.data <- Array.append s.data [| x |];
  s.data.(s.used) <- x;
  s.used <- s.used + 1

let room s = Array.length s.data - s.used
let main x = let s = create () in push s x; push s x; assert (room s >= 0)
