let last n =
  if n < 2 || n > 50 then invalid_arg "last";
  let rows = Array.make n [||] in
  for i = n - 1 downto 0 do
    rows.(i) <- Array.make (i + 1) 1
  done;
  rows.(0).(0) + rows.(n - 1).(n - 1)
