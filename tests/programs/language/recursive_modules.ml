module rec Even : sig
  val holds : int -> bool
end = struct
  let holds n = n = 0 || Odd.holds (n - 1)
end

and Odd : sig
  val holds : int -> bool
end = struct
  let holds n = n > 0 && 100 / n >= 0 && Even.holds (n - 1)
end

let main () = Even.holds 3
