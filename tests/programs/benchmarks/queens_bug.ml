(* The slip: the scan of the rows above stops one row late. *)

(* Place n queens on an n-by-n board so that none attacks another, by backtracking.
   [board.(r)] is the column of the queen in row r. *)

let draw board =
  let n = Array.length board in
  for row = 0 to n - 1 do
    let line = Bytes.make n '.' in
    Bytes.set line board.(row) 'Q';
    print_endline (Bytes.to_string line)
  done;
  print_newline ()

(* Whether a queen at (row, column) is safe from those in the rows above. *)
let is_free board row column =
  let rec clear_of r =
    r < -1
    || (let c = board.(r) in (* refuted: index *)
        c <> column && abs (c - column) <> row - r && clear_of (r - 1)) in
  clear_of (row - 1)

(* Count the solutions, and draw them if [show] is set. *)
let queens show n =
  if n < 1 then invalid_arg "queens: the board is empty";
  let board = Array.make n 0 in
  let rec place row column count =
    if row = n then begin
      if show then draw board;
      count + 1
    end
    else if column = n then count
    else if is_free board row column then begin
      board.(row) <- column;
      place row (column + 1) (place (row + 1) 0 count)
    end
    else place row (column + 1) count in
  place 0 0 0
