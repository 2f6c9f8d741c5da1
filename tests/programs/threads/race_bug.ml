(* Another thread may write between any test and the access. The semaphores force it to. *)
let table = Array.make 4 0
let cursor = ref 0
let slots = [| 0 |]
let tested = Semaphore.Binary.make false
let moved = Semaphore.Binary.make false

type shared = { mutable at : int }

let record = { at = 0 }
let by_ref () = if !cursor < 4 then table.(!cursor) else 0 (* unproved: index "another thread" *)
let by_field () = if record.at < 4 then table.(record.at) else 0 (* unproved: index *)
let by_element () = if slots.(0) < 4 then table.(slots.(0)) else 0 (* unproved: index *)
let after_a_write () = cursor := 0; table.(!cursor) (* unproved: index *)

let pruned (h : (int, int) Hashtbl.t) =
  ignore (Thread.create Hashtbl.reset h);
  Hashtbl.filter_map_inplace (fun _ x -> Some x) h (* unproved: argument *)

let forced () =
  if !cursor < 4 then begin
    Semaphore.Binary.release tested;
    Semaphore.Binary.acquire moved;
    table.(!cursor) (* unproved: index *)
  end
  else 0

let move () =
  Semaphore.Binary.acquire tested;
  cursor := 9;
  record.at <- 9;
  slots.(0) <- 9;
  Semaphore.Binary.release moved

let main () =
  ignore (Thread.create move ());
  let first = forced () in
  first + by_ref () + by_field () + by_element () + after_a_write ()
(* fails: main () *)
