let rec deep n = if n <= 0 then 0 else 1 lor deep (n - 1)

let f () =
  let r = ref 0 in
  try r := 1; ignore (deep 100_000_000); r := 0 with Stack_overflow -> assert (!r <= 1)
