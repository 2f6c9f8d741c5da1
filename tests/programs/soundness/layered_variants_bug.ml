(* fails: f (A8 (A7 (A6 (A5 (A4 (A3 (A2 (A1 0)))))))) *)
type t1 = A1 of int | B1 of int | C1 of int * int
type t2 = A2 of t1 | B2 of t1 | C2 of t1 * t1
type t3 = A3 of t2 | B3 of t2 | C3 of t2 * t2
type t4 = A4 of t3 | B4 of t3 | C4 of t3 * t3
type t5 = A5 of t4 | B5 of t4 | C5 of t4 * t4
type t6 = A6 of t5 | B6 of t5 | C6 of t5 * t5
type t7 = A7 of t6 | B7 of t6 | C7 of t6 * t6
type t8 = A8 of t7 | B8 of t7 | C8 of t7 * t7

let f (x : t8) = (x, 10 / match x with A8 _ -> 0 | _ -> 2) (* refuted: divisor *)
