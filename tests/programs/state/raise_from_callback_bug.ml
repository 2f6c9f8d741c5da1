(* fails: ((try pause (fun () -> raise Exit) with Exit -> ()); share 1) *)
let people = ref 1
let share x = x / !people (* refuted: divisor *)

let pause work =
  people := 0;
  work ();
  people := 1
