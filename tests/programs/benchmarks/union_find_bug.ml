(* The slip: each element starts with the next as its parent. *)
(* fails: let r1 = Sets.create 1 in Sets.same r1 0 0 *)

(* Disjoint sets, with path compression and union by rank. The type is abstract, so that each
   parent is an index of both arrays is inferred. *)

module Sets : sig
  type t

  val create : int -> t
  val same : t -> int -> int -> bool
  val union : t -> int -> int -> unit
end = struct
  type t = { parent : int array; rank : int array }

  let create n =
    if n < 0 then invalid_arg "Sets.create";
    { parent = Array.init n (fun i -> i + 1); rank = Array.make n 0 }

  let rec root sets i =
    let parent = sets.parent.(i) in  (* refuted: index *)
    if parent = i then i
    else begin
      let top = root sets parent in
      sets.parent.(i) <- top;
      top
    end

  let find sets i =
    if i < 0 || i >= Array.length sets.parent then invalid_arg "Sets: no such element";
    root sets i

  let same sets i j = find sets i = find sets j

  let union sets i j =
    let a = find sets i in
    let b = find sets j in
    if sets.rank.(a) < sets.rank.(b) then sets.parent.(a) <- b
    else if a <> b then begin
      sets.parent.(b) <- a;
      if sets.rank.(a) = sets.rank.(b) then sets.rank.(a) <- sets.rank.(a) + 1
    end
end
