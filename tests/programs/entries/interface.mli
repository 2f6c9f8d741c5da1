val first : int array -> int
