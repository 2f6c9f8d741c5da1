let send fd s from = Unix.write fd s from (Bytes.length s) (* refuted: range *)
let has_digit s = Str.string_match (Str.regexp "[0-9]") s 1 (* refuted: index *)
let extension s = Str.last_chars s 3 (* refuted: range *)
