let cell rows columns r c =
  if 0 <= r && r < rows && rows < 100 && 0 <= c && c < columns && columns < 100 then
    let grid = Array.make (rows * columns) 0 in
    grid.((r * columns) + c)
  else 0
