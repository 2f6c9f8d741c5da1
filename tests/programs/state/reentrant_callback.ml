let stock = ref 1

let visit notify =
  if !stock > 0 then begin
    decr stock;
    notify ()
  end;
  assert (!stock >= 0)
