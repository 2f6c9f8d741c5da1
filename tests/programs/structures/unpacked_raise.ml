type t = { mutable data : int array; mutable size : int }

let v = { data = [||]; size = 0 }

let resize n =
  if n < 0 || n > 100 then invalid_arg "resize";
  v.size <- n;
  v.data <- Array.make n 0

let last () = if v.size > 0 then v.data.(v.size - 1) else 0
