let main (a : int array) =
  let b : bool array = Obj.magic a in
  if Array.length a > 0 && Array.length b > 0 then begin
    b.(0) <- false;
    if a.(0) > 0 then 10 / a.(0) else 0
  end
  else 0
