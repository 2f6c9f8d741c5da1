(*@ type nat = {v:int | 0 <= v} *)
(*@ val nth : a:'a array -> {i:nat | i < len a} -> 'a *)
let nth a i = Array.unsafe_get a i

let last a = nth a (Array.length a - 1)
