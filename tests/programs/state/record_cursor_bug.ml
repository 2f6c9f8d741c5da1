type cursor = { mutable at : int; mutable seen : int }

let last_space text =
  let c = { at = 0; seen = 0 } in
  while c.at < String.length text do
    if text.[c.at] = ' ' then c.seen <- c.at + 2;
    c.at <- c.at + 1
  done;
  String.sub text 0 c.seen  (* refuted: range *)
(* fails: last_space " " *)
