(*@ val gap : x:'a -> {y:'a | x <= y} -> unit *)
let gap _ _ = ()

let between a b = gap a b
let main () = between 1 2
