let slice ~from ~upto a = Array.sub a from (upto - from)
let window a = slice ~upto:(Array.length a) ~from:0 a
