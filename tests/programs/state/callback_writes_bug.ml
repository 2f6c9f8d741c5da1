(* fails: let d = ref 1 in share d (fun () -> d := 0) *)
let share d notify =
  if !d <> 0 then begin
    notify ();
    let result = 10 / !d in (* refuted: divisor *)
    result
  end
  else 0
