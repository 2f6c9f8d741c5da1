(* Refs that are made together have an invariant between them, at the top level or in a function. *)

let data = ref (Array.make 4 0)
let size = ref 0

let push x =
  if !size = Array.length !data then data := Array.append !data !data;
  !data.(!size) <- x;
  incr size

let reset () = data := [| 0 |]; size := 0
let pop () = if !size = 0 then None else (decr size; Some !data.(!size))

let collect iter =
  let items = ref [||] and count = ref 0 in
  iter (fun x ->
      if !count = Array.length !items then items := Array.append !items [| x; x |];
      !items.(!count) <- x;
      incr count);
  Array.sub !items 0 !count
