open struct let count = ref (-1) end
module F () = struct
  let () = count := 0
  let x = [| 1 |].(!count)
end
