let share d notify =
  if !d <> 0 then begin
    let result = 10 / !d in
    notify ();
    result
  end
  else 0
