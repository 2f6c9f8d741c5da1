(* fails: low_byte 256 *)
let low_byte n = Char.chr (n land 0x1ff) (* refuted: argument *)
let digit n = "0123456789abcdef".[(n lsr 4) land 15]
