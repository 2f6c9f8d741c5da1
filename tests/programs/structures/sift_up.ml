type heap = { mutable items : int array; mutable size : int }

let rec sift_up h i =
  let parent = (i - 1) / 2 in
  if i > 0 && h.items.(parent) > h.items.(i) then sift_up h parent

let push h x =
  if h.size = Array.length h.items then h.items <- Array.append h.items [| x |];
  h.size <- h.size + 1;
  sift_up h (h.size - 1)

let main l = List.iter (push { items = [||]; size = 0 }) l
