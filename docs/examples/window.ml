let window s start size =
  if start < 0 || size < 0 || start + size > String.length s then None
  else Some (String.sub s start size)
