let number items = List.combine (List.init (List.length items) succ) (List.rev items)
