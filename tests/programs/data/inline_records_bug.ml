(* fails: main 0 *)
type price = Free | Split of { total : int; ways : int }

let each = function Free -> 0 | Split { total; ways } -> total / ways (* refuted: divisor *)
let main n = each (if n >= 0 then Split { total = 90; ways = n } else Free)
