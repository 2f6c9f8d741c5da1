(* fails: shares [ 0 ] *)
let rec all p = function [] -> true | x :: rest -> p x && all p rest
let all_of p a = Array.exists p a

let all_chars p s =
  let ok = ref true in
  String.iter (fun c -> ok := p c) s;
  !ok

let shares parts =
  if all (fun d -> d >= 0) parts then List.map (fun d -> 100 / d) parts (* refuted: divisor *)
  else []

let show (names : string array) chosen =
  if all_of (fun i -> 0 <= i && i < Array.length names) chosen then
    Array.iter (fun i -> print_string names.(i)) chosen (* refuted: index *)

let digits s =
  let seen = Array.make 10 false in
  if all_chars (fun c -> '0' <= c && c <= '9') s then
    String.iter (fun c -> seen.(Char.code c - 48) <- true) s; (* refuted: index *)
  seen
