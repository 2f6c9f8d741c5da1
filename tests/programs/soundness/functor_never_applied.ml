open struct let n = read_int () end
let get () = if n = 0 then [| 1 |].(n) else 0
module F () = struct let () = if n <> 0 then failwith "n" end
