let rec sum = function [] -> 0 | x :: rest -> x + sum rest

(*@ val rotate : l:int list -> {v:int list | sum v = sum l} *)
let rotate = function [] -> [] | x :: rest -> List.rev (x :: List.rev rest)
