(* An image has three channels to a pixel. *)
let rec clear_blue image pixels i =
  if i < pixels then begin
    image.((3 * i) + 2) <- 0;
    clear_blue image pixels (i + 1)
  end

let without_blue image = clear_blue image (Array.length image / 3) 0
