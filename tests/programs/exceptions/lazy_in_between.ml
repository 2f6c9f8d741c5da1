let later d =
  lazy (try 1 / d with Division_by_zero -> 0) (* handled: divisor *)
