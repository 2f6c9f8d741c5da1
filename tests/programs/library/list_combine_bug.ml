(* fails: number [ 1 ] *)
let number items = List.combine (List.init (List.length items + 1) succ) (List.rev items) (* refuted: argument *)
