(* fails: f () *)
type node = { value : int; next : node option }

let f () =
  let queue = Queue.create () in
  Queue.add { value = 1; next = None } queue;
  Queue.add { value = 0; next = None } queue;
  let a = Queue.pop queue in
  let b = Queue.pop queue in
  if a.value > 0 then a.value / b.value else 0 (* refuted: divisor *)
