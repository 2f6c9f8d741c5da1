(* since: 5.3 *)
let count_characters s =
  let rec from i n =
    if i > String.length s then n
    else from (i + Uchar.utf_decode_length (String.get_utf_8_uchar s i)) (n + 1) (* refuted: index *)
  in
  from 0 0

let latin_1 u = Uchar.to_char u (* refuted: argument *)
let all_but_last l = List.take (List.length l - 1) l (* refuted: argument *)
let die sides = 10 / (Random.int_in_range ~min:1 ~max:sides - 3) (* refuted: argument *) (* refuted: divisor *)
let read source = In_channel.input source (Bytes.create 64) 1 64 (* refuted: range *)
let slots n = Weak.set (Weak.create 4) (n land 7) None (* refuted: index *)
