(* fails: f true *)
type t = { flag : bool; thunk : int lazy_t }

let f flag =
  match { flag; thunk = lazy (raise Exit) } with
  | { thunk = (lazy _); flag = false } -> ()
  | _ -> assert (not flag) (* refuted: assert *)
