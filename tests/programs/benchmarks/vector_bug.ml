(* The slip: `clear` leaves the size as it was. *)
(* fails: let r1 = Vector.create () in Vector.push r1 0; Vector.clear r1; Vector.push r1 0 *)

(* A growable vector. Its type is abstract, so callers can only pass what `create` has made, and
   that the size is within the array's length is inferred. *)

module Vector : sig
  type 'a t

  val create : unit -> 'a t
  val get : 'a t -> int -> 'a
  val push : 'a t -> 'a -> unit
  val pop : 'a t -> 'a option
  val iter : ('a -> unit) -> 'a t -> unit
  val trim : 'a t -> unit
  val clear : 'a t -> unit
end = struct
  type 'a t = { mutable items : 'a array; mutable size : int }

  let create () = { items = [||]; size = 0 }

  let get v i =
    if i < 0 || i >= v.size then invalid_arg "Vector.get";
    Array.unsafe_get v.items i  (* refuted: index *)

  let push v x =
    if v.size = Array.length v.items then begin
      let larger = Array.make ((2 * v.size) + 1) x in
      Array.blit v.items 0 larger 0 v.size;
      v.items <- larger
    end;
    v.items.(v.size) <- x;  (* refuted: index *)
    v.size <- v.size + 1

  let pop v =
    if v.size = 0 then None
    else begin
      v.size <- v.size - 1;
      Some v.items.(v.size)  (* refuted: index *)
    end

  (* The function may shrink the vector, so its size is read at each turn. *)
  let iter f v =
    let i = ref 0 in
    while !i < v.size do
      f v.items.(!i);  (* refuted: index *)
      incr i
    done

  let trim v = v.items <- Array.sub v.items 0 v.size  (* refuted: range *)

  let clear v =
    v.items <- [||]
end
