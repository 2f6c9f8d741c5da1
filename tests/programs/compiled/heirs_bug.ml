(* flags: --front-end ocaml *)
(* A client's subclass can call a private method, and so gets the value that it gives. *)
(* fails: (object (self) inherit Step.walker method go = Step.count self#step end)#go *)
module Step : sig
  type t
  val one : t
  val count : t -> int
  class walker : object method private step : t end
end = struct
  type t = int
  let one = 1
  let count step = 100 / step (* unproved: divisor *)
  class walker = object method private step = 0 end
end
