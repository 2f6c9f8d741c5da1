(* Row-major indexing: i * w + j < h * w. *)
let grid h w =
  if h < 0 || h > 10_000 || w < 0 || w > 10_000 then invalid_arg "grid";
  let cells = Array.make (h * w) 0 in
  for i = 0 to h - 1 do
    for j = 0 to w - 1 do
      cells.((i * w) + j) <- i - j
    done
  done;
  cells
