let rec write_all fd s from =
  if from < Bytes.length s then write_all fd s (from + Unix.write fd s from (Bytes.length s - from))

let send fd s = write_all fd s 0
let weekday time = [| "Su"; "Mo"; "Tu"; "We"; "Th"; "Fr"; "Sa" |].((Unix.gmtime time).tm_wday)

let from_first_digit s =
  match Str.search_forward (Str.regexp "[0-9]") s 0 with
  | at -> Str.string_after s at
  | exception Not_found -> ""
