(* The slip: the disc lands one level too high. *)

(* The towers of Hanoi. A post is an array of disc sizes from the bottom up, with 0 for no disc.
   The number of discs on each post travels beside it as an argument. *)

let draw size left middle right =
  let draw_disc radius =
    let margin = String.make (size - radius) ' ' and half = String.make radius '=' in
    print_string (margin ^ half ^ "|" ^ half ^ margin ^ " ") in
  for level = size - 1 downto 0 do
    draw_disc left.(level);
    draw_disc middle.(level);
    draw_disc right.(level);
    print_newline ()
  done;
  print_newline ()

(* Move the top [n] discs of [src] to [dst], and count the moves. The posts hold [s], [d] and [t]
   discs. *)
let rec move after_step n src s dst d tmp t =
  if n = 0 then 0
  else begin
    let before = move after_step (n - 1) src s tmp t dst d in
    dst.(d + 1) <- src.(s - n); (* refuted: index *)
    src.(s - n) <- 0;
    after_step ();
    let after = move after_step (n - 1) tmp (t + n - 1) dst (d + 1) src (s - n) in
    before + 1 + after
  end

let towers show size =
  if size < 0 then invalid_arg "towers: a negative number of discs";
  let left = Array.make size 0 in
  let middle = Array.make size 0 in
  let right = Array.make size 0 in
  for level = 0 to size - 1 do
    left.(level) <- size - level
  done;
  let after_step () = if show then draw size left middle right in
  after_step ();
  let moves = move after_step size left size right 0 middle 0 in
  (moves, Array.to_list right)
