(* fails: steps 4 *)
let divide ?(by = 0) n = n / by (* refuted: divisor *)
let steps n = divide n + divide ~by:2 n + divide ?by:(Some 3) n
