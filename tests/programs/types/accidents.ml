(* type: sum : l:int list -> int *)
(* type: range : i:int -> n:int -> ({v:int | i <= v && v < n} list with hd:int :: {v:int | hd < v} list) *)
(* type: copies : n:int -> x:'a -> {v:'a list | n <= len v} *)
(* type: zeros : n:int -> {v:{v:int | v = 0 && v < n} list | n <= len v} *)
(* type: bump : {l:{v:int | 0 < v && v <= 3} list | len l <= 3} -> {v:{v:int | 2 <= v} list | len v = len l} *)
(* type: at_most_one : x:int -> {v:{v:int | 0 < v && v = x} list | len v <= 1} *)
let rec sum l = match l with [] -> 0 | x :: rest -> x + sum rest
let rec range i n = if i < n then i :: range (i + 1) n else []
let rec copies n x = if n <= 0 then [] else x :: copies (n - 1) x
let rec zeros n = if n <= 0 then [] else 0 :: zeros (n - 1)
let rec bump l = match l with [] -> [] | x :: rest -> (x + 1) :: bump rest
let at_most_one x = if x > 0 then [ x ] else []
let main i n = sum (range i n) + List.hd (bump [ 1; 2; 3 ])
