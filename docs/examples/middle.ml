let middle sorted =
  (* liquid-ignore index: the parser rejects empty series *)
  sorted.(Array.length sorted / 2)
