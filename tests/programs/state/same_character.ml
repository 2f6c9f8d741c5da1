let digits = Array.make 10 0

let weight s i =
  if 0 <= i && i < String.length s && '0' <= s.[i] && s.[i] <= '9' then
    digits.(Char.code s.[i] - Char.code '0')
  else 0
