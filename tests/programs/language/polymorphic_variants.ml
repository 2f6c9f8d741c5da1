let locate a i = if 0 <= i && i < Array.length a then `Inside i else `Outside

let pick a i =
  match locate a i with
  | `Inside j -> a.(j)
  | `Outside -> 0
