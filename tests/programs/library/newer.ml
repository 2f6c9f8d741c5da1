(* since: 5.3 *)
let count_characters s =
  let rec from i n =
    if i >= String.length s then n
    else from (i + Uchar.utf_decode_length (String.get_utf_8_uchar s i)) (n + 1)
  in
  from 0 0

let latin_1 u = if Uchar.is_char u then Uchar.to_char u else '?'
let first_even a = match Array.find_index (fun x -> x mod 2 = 0) a with Some i -> a.(i) | None -> 0
let halves l = List.take (List.length l / 2) l
let die sides = if sides < 1 then 0 else Random.int_in_range ~min:1 ~max:sides

let copy source target =
  let chunk = Bytes.create 64 in
  Out_channel.output target chunk 0 (In_channel.input source chunk 0 64)

let last_slot w = if Weak.length w > 0 then Weak.get w (Weak.length w - 1) else None
