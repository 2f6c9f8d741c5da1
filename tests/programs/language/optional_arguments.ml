let divide ?(by = 1) n = n / by
let steps n = divide n + divide ~by:2 n + divide ?by:(Some 3) n
