let rec all p = function [] -> true | x :: rest -> p x && all p rest
let all_of p a = Array.for_all p a

let all_chars p s =
  let ok = ref true in
  String.iter (fun c -> if not (p c) then ok := false) s;
  !ok

let shares parts = if all (fun d -> d > 0) parts then List.map (fun d -> 100 / d) parts else []

let show (names : string array) chosen =
  if all_of (fun i -> 0 <= i && i < Array.length names) chosen then
    Array.iter (fun i -> print_string names.(i)) chosen

let digits s =
  let seen = Array.make 10 false in
  if all_chars (fun c -> '0' <= c && c <= '9') s then
    String.iter (fun c -> seen.(Char.code c - 48) <- true) s;
  seen
