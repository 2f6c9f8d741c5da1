let usage () = prerr_endline "usage"; exit 2

let share xs =
  let count = ref 1 in
  List.iter (fun x -> count := x) xs;
  if !count <= 0 then usage ();
  100 / !count
