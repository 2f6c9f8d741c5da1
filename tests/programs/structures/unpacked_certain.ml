type t = { mutable data : int array; mutable size : int }

let v = { data = [||]; size = 0 }

let largest () =
  v.data <- Array.make max_int 0;
  v.size <- max_int

let one () =
  v.data <- [| 0 |];
  v.size <- 1

let last () = if v.size > 0 then v.data.(v.size - 1) else 0
