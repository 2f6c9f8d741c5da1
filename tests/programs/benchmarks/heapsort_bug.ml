(* The slip: the test of the heap order runs one node too far. *)

(* Heapsort, and selection of the smallest elements, on a binary max-heap that lives in a prefix of
   an array. The children of node i are 2i + 1 and 2i + 2. *)

let count_down hi lo f =
  let rec loop i =
    if i >= lo then begin
      f i;
      loop (i - 1)
    end in
  loop hi

let parent i = (i - 1) / 2

(* The greater child of [i] in a heap of [size] nodes, if it has a child. *)
let greater_child cmp a size i =
  let left = (2 * i) + 1 in
  let right = left + 1 in
  if right < size then begin
    if cmp a.(left) a.(right) < 0 then Some right else Some left
  end
  else if left < size then Some left
  else None

(* Fill the hole at [i] with [x], which sinks below every greater child. *)
let rec sift_down cmp a size i x =
  match greater_child cmp a size i with
  | None -> a.(i) <- x
  | Some child ->
    let y = a.(child) in
    if cmp y x > 0 then begin
      a.(i) <- y;
      sift_down cmp a size child x
    end
    else a.(i) <- x

(* Fill the hole at [i] with [x], which rises above every smaller parent. *)
let rec sift_up cmp a i x =
  if i = 0 then a.(0) <- x
  else begin
    let above = parent i in
    let y = a.(above) in
    if cmp y x < 0 then begin
      a.(i) <- y;
      sift_up cmp a above x
    end
    else a.(i) <- x
  end

(* Move the hole at [i] down to a leaf along the greater children, and return that leaf. *)
let rec sink_hole cmp a size i =
  match greater_child cmp a size i with
  | None -> i
  | Some child ->
    a.(i) <- a.(child);
    sink_hole cmp a size child

let heapify cmp a size =
  count_down ((size / 2) - 1) 0 (fun i -> sift_down cmp a size i a.(i))

(* Swap the root with the last node, and repair the rest. That node is small, so it is cheaper to
   let it rise from a leaf than to let it sink from the root. *)
let pop cmp a size =
  let last = size - 1 in
  let x = a.(last) in
  a.(last) <- a.(0);
  let leaf = sink_hole cmp a last 0 in
  sift_up cmp a leaf x

let sort_heap cmp a size = count_down size 2 (fun remaining -> pop cmp a remaining)

let is_heap cmp a =
  let n = Array.length a in
  let rec holds_from i =
    i > n || (cmp a.(parent i) a.(i) >= 0 && holds_from (i + 1)) in (* refuted: index *)
  holds_from 1

let heapsort cmp a =
  let n = Array.length a in
  if not (is_heap cmp a) then heapify cmp a n;
  sort_heap cmp a n

(* The [k] smallest elements in order. A heap holds the best so far, with the worst at its root. *)
let smallest cmp k a =
  let n = Array.length a in
  if k < 0 || k > n then invalid_arg "smallest: no such number of elements";
  if k = 0 then [||]
  else begin
    let best = Array.make k a.(0) in
    for i = 1 to k - 1 do
      sift_up cmp best i a.(i)
    done;
    for i = k to n - 1 do
      let x = a.(i) in
      if cmp x best.(0) < 0 then sift_down cmp best k 0 x
    done;
    sort_heap cmp best k;
    best
  end
