(* fails: two_words "" *)
let two_words s =
  let pos = ref 0 in
  let word () =
    let start = !pos in
    while !pos < String.length s && s.[!pos] <> ' ' do
      incr pos
    done;
    String.sub s start (!pos - start + 1) (* refuted: range *)
  in
  let first = word () in
  (first, word ())
