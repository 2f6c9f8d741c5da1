(*@ val get : {i:int | 0 <= } -> int *) (* error: "}" *)
let get i = i
