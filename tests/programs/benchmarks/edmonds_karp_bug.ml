(* The slip: the sink is not checked. *)
(* fails: max_flow 2 [ (0, 1, 1) ] 0 2 *)

(* Maximum flow and minimum cut, by Edmonds and Karp's shortest augmenting paths. *)

(* An edge of the residual graph. What it loses in room, the opposite edge gains. *)
type arc = { src : int; dst : int; room : int ref; opposite_room : int ref }
type network = { size : int; arcs : arc list array }

let push amount arc =
  arc.room := !(arc.room) - amount;
  arc.opposite_room := !(arc.opposite_room) + amount

let check_vertex g v = if v < 0 || v >= g.size then invalid_arg "no such vertex"

let add_edge g (src, dst, capacity) =
  check_vertex g src;
  check_vertex g dst;
  if capacity < 0 then invalid_arg "negative capacity";
  let forward = ref capacity and backward = ref 0 in
  g.arcs.(src) <- { src; dst; room = forward; opposite_room = backward } :: g.arcs.(src);
  g.arcs.(dst) <- { src = dst; dst = src; room = backward; opposite_room = forward } :: g.arcs.(dst)

let of_edges size edges =
  if size < 0 then invalid_arg "negative size";
  let g = { size; arcs = Array.make size [] } in
  List.iter (add_edge g) edges;
  g

(* For each other vertex that more flow can reach, the last arc of a shortest path to it. *)
let search g source =
  let via = Array.make g.size None in
  let queue = Queue.create () in
  Queue.add source queue;
  while not (Queue.is_empty queue) do
    g.arcs.(Queue.pop queue)
    |> List.iter (fun arc ->
           let v = arc.dst in
           if v <> source && Option.is_none via.(v) && !(arc.room) > 0 then begin
             via.(v) <- Some arc;
             Queue.add v queue
           end)
  done;
  via

let rec path_to via v path =
  match via.(v) with None -> path | Some arc -> path_to via arc.src (arc :: path) (* refuted: index *)

(* The value of a maximum flow, and the vertices on the source's side of a minimum cut. *)
let max_flow size edges source sink =
  let g = of_edges size edges in
  check_vertex g source;
  if source = sink then invalid_arg "the source is the sink";
  let rec augment total =
    let via = search g source in
    match path_to via sink [] with
    | [] ->
        let is_reached v = v = source || Option.is_some via.(v) in
        (total, List.filter is_reached (List.init g.size Fun.id))
    | path ->
        let amount = List.fold_left (fun least arc -> min least !(arc.room)) max_int path in
        List.iter (push amount) path;
        augment (total + amount)
  in
  augment 0
