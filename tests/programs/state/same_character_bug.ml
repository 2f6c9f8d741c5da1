(* fails: weight (Bytes.of_string "0") 0 *)
let digits = Array.make 10 0

let weight b i =
  if 0 <= i && i < Bytes.length b && '0' <= Bytes.get b i && Bytes.get b i <= '9' then begin
    Bytes.fill b 0 1 ' ';
    digits.(Char.code (Bytes.get b i) - Char.code '0') (* refuted: index *)
  end
  else 0
