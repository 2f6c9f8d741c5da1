open List

let first l = if l = [] then 0 else hd l
let second l = match l with _ :: rest -> ListLabels.(hd (rest @ [ 0 ])) | [] -> 0
let nothing = Unit.(())
