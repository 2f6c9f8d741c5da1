(*@ val gap : x:'a -> {y:'a | x <= y} -> unit *)
let gap _ _ = ()

let main () = gap 1 2
