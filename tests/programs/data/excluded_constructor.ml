type shape = Dot | Square of int | Circle of int

let width shape = match shape with Square side -> side | Circle radius -> 2 * radius
let main n = width (if n > 0 then Square n else Circle 1)
