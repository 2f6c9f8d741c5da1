(* The text '\999' makes it call `Char.chr 999`. *)
let first text = Stream.next (Genlex.make_lexer [] (Stream.of_string text)) (* unproved: argument *)
