let sized make n = make n n 0
let corner n = if n > 0 then (sized Array.make_matrix n).(n - 1).(n - 1) else 0
let rows = List.map (Array.make_matrix 2 3) [ 'a'; 'b' ]
