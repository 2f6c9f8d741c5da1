let low_byte n = Char.chr (n land 0xff)
let digit n = "0123456789abcdef".[(n lsr 4) land 15]
