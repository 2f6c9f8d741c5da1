(* The slip: the target is not checked. *)
(* fails: shortest_path 2 [ (0, 1) ] 0 2 *)

(* Breadth-first search in a directed graph: distances and shortest paths. *)

type graph = { size : int; successors : int list array }

let check_vertex g v = if v < 0 || v >= g.size then invalid_arg "no such vertex"

let of_edges size edges =
  if size < 0 then invalid_arg "of_edges: negative size";
  let g = { size; successors = Array.make size [] } in
  List.iter
    (fun (u, v) ->
      check_vertex g u;
      check_vertex g v;
      g.successors.(u) <- v :: g.successors.(u))
    edges;
  g

(* Calls [discover u v] on each edge of the search tree, nearest to the source first. *)
let search g source discover =
  let seen = Array.make g.size false in
  let queue = Queue.create () in
  seen.(source) <- true;
  Queue.add source queue;
  while not (Queue.is_empty queue) do
    let u = Queue.pop queue in
    List.iter
      (fun v ->
        if not seen.(v) then begin
          seen.(v) <- true;
          discover u v;
          Queue.add v queue
        end)
      g.successors.(u)
  done

(* The number of edges from the source to each vertex, or -1 where there is no path. *)
let distances size edges source =
  let g = of_edges size edges in
  check_vertex g source;
  let distance = Array.make g.size (-1) in
  distance.(source) <- 0;
  search g source (fun u v -> distance.(v) <- distance.(u) + 1);
  distance

let shortest_path size edges source target =
  let g = of_edges size edges in
  check_vertex g source;
  let parent = Array.make g.size None in
  search g source (fun u v -> parent.(v) <- Some u);
  let rec walk_back v path =
    match parent.(v) with (* refuted: index *)
    | Some u -> walk_back u (v :: path)
    | None -> if v = source then Some (v :: path) else None
  in
  walk_back target []
