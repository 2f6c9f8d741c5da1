(* fails: () *)
let squares = Array.make 4 0;;

for i = 0 to 4 do
  squares.(i) <- i * i (* refuted: index *)
done;;

let () = Printf.printf "%d %s %.1f\n" squares.(3) "is" 9.0
