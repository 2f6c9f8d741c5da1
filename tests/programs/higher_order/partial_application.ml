let divide_by d n = n / d
let main numbers = List.map (divide_by (List.length numbers + 1)) numbers
