(* fails: grid 2 1 *)
let grid h w =
  if h < 0 || h > 10_000 || w < 0 || w > 10_000 then invalid_arg "grid";
  let cells = Array.make (h * w) 0 in
  for i = 0 to h - 1 do
    for j = 0 to w - 1 do
      cells.((i * h) + j) <- i - j (* refuted: index *)
    done
  done;
  cells
