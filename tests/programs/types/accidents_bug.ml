(* fails: main 0 0 *)
let rec sum l = match l with [] -> 0 | x :: rest -> x + sum rest
let rec range i n = if i < n then i :: range (i + 1) n else []
let rec copies n x = if n <= 0 then [] else x :: copies (n - 1) x
let rec zeros n = if n <= 0 then [] else 0 :: zeros (n - 1)
let rec bump l = match l with [] -> [] | x :: rest -> (x + 1) :: bump rest
let at_most_one x = if x > 0 then [ x ] else []
let main i n = sum (range i n) + List.hd (bump []) (* refuted: argument *)
