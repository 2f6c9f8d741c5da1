(* fails: main [|1|] *)
let main (a : int array) =
  let b : bool array = Obj.magic a in
  if Array.length a > 0 && Array.length b > 0 && a.(0) > 0 then begin
    b.(0) <- false;
    10 / a.(0) (* unproved: divisor *)
  end
  else 0
