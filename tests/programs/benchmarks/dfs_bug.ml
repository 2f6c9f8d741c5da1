(* The slip: the search for a topological order starts from one vertex too many. *)
(* fails: topological_sort 2 [ (0, 1) ] *)

(* Depth-first search in a directed graph: reachability, topological order and strong components. *)

type graph = { size : int; successors : int list array }
type colour = Unseen | Open | Closed

exception Cycle of int

let of_edges size edges =
  if size < 0 then invalid_arg "of_edges: negative size";
  let is_vertex v = 0 <= v && v < size in
  if not (List.for_all (fun (u, v) -> is_vertex u && is_vertex v) edges) then
    invalid_arg "of_edges: no such vertex";
  let successors = Array.make size [] in
  List.iter (fun (u, v) -> successors.(u) <- v :: successors.(u)) edges;
  { size; successors }

let transpose g =
  let successors = Array.make g.size [] in
  Array.iteri (fun u -> List.iter (fun v -> successors.(v) <- u :: successors.(v))) g.successors;
  { g with successors }

(* Puts in front of [finished] the unseen vertices that [u] leads to, the last to finish first. *)
let rec explore g seen finished u =
  if seen.(u) then finished
  else begin
    seen.(u) <- true;
    u :: List.fold_left (explore g seen) finished g.successors.(u)
  end

let reachable size edges source =
  let g = of_edges size edges in
  if source < 0 || source >= g.size then invalid_arg "reachable: no such vertex";
  let seen = Array.make g.size false in
  let stack = Stack.create () in
  Stack.push source stack;
  while not (Stack.is_empty stack) do
    let u = Stack.pop stack in
    if not seen.(u) then begin
      seen.(u) <- true;
      List.iter (fun v -> Stack.push v stack) g.successors.(u)
    end
  done;
  seen

(* An order in which each edge goes forward, or else a vertex that lies on a cycle. *)
let topological_sort size edges =
  let g = of_edges size edges in
  let colour = Array.make g.size Unseen in
  let order = ref [] in
  let rec visit u =
    match colour.(u) with (* refuted: index *)
    | Closed -> ()
    | Open -> raise (Cycle u)
    | Unseen ->
        colour.(u) <- Open;
        List.iter visit g.successors.(u);
        colour.(u) <- Closed;
        order := u :: !order
  in
  try
    for u = 0 to g.size do
      visit u
    done;
    Ok !order
  with Cycle u -> Error u

(* Kosaraju's algorithm. It gives each vertex the leader of its component. *)
let strong_components size edges =
  let g = of_edges size edges in
  let order = List.fold_left (explore g (Array.make g.size false)) [] (List.init g.size Fun.id) in
  let reversed = transpose g in
  let seen = Array.make g.size false in
  let leader = Array.make g.size 0 in
  List.iter (fun u -> List.iter (fun v -> leader.(v) <- u) (explore reversed seen [] u)) order;
  leader
