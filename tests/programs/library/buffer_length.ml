let chomp b =
  let n = Buffer.length b in
  if n > 0 && Buffer.nth b (n - 1) = '\n' then Buffer.truncate b (n - 1)

let quoted s =
  let b = Buffer.create 16 in
  Buffer.add_char b '"';
  Buffer.add_string b s;
  (Buffer.contents b).[0]
