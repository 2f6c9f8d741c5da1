let palindrome s =
  let rec meet i j = i >= j || (s.[i] = s.[j] && meet (i + 1) (j - 1)) in
  meet 0 (String.length s - 1)
