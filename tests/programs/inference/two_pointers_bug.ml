(* fails: palindrome "a" *)
let palindrome s =
  let rec meet i j = i >= j || (s.[i] = s.[j] && meet (i + 1) (j - 1)) in (* refuted: index *)
  meet 0 (String.length s)
