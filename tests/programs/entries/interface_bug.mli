val get : int array -> int -> int
val first : int array -> int
