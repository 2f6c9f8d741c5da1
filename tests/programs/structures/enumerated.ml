let prefixes s =
  let cuts = Array.init (String.length s) (fun i -> i / 2) in
  Array.iteri (fun i cut -> print_string (String.sub s cut (i - cut))) cuts
