(* The slip: the test of neighbours forgets that the last element has no successor. *)

(* Quicksort and quickselect, in place. The pivot is a median of three, or of three such medians in
   a long range. Partitioning is three-way, after Bentley and McIlroy, so equal keys cost little.
   Short ranges go to insertion sort, and a range that splits badly too often goes to Shell sort.

   A range runs from [lo] up to [hi], which is left out. *)

let short_range = 7
let long_range = 40

let swap a i j =
  let x = a.(i) in
  a.(i) <- a.(j);
  a.(j) <- x

(* Exchange the [count] elements from [i] on with those from [j] on. *)
let rec swap_blocks a i j count =
  if count > 0 then begin
    swap a i j;
    swap_blocks a (i + 1) (j + 1) (count - 1)
  end

let rec reverse a lo hi =
  if hi - lo >= 2 then begin
    swap a lo (hi - 1);
    reverse a (lo + 1) (hi - 1)
  end

let rec log2 n = if n <= 1 then 0 else 1 + log2 (n / 2)

(* Sort each chain of elements that lie [gap] apart. *)
let insertion_pass cmp a lo hi gap =
  let rec insert x j =
    let before = j - gap in
    if before >= lo && cmp a.(before) x > 0 then begin
      a.(j) <- a.(before);
      insert x before
    end
    else a.(j) <- x in
  for i = lo + gap to hi - 1 do
    insert a.(i) i
  done

let insertion_sort cmp a lo hi = insertion_pass cmp a lo hi 1

let shell_sort cmp a lo hi =
  let rec widest gap =
    let wider = (3 * gap) + 1 in
    if wider < hi - lo then widest wider else gap in
  let rec passes gap =
    if gap >= 1 then begin
      insertion_pass cmp a lo hi gap;
      passes (gap / 3)
    end in
  passes (widest 1)

(* Whichever of three positions holds the middle value. *)
let median_of_three cmp a i j k =
  let x = a.(i) and y = a.(j) and z = a.(k) in
  if cmp x y < 0 then begin
    if cmp y z < 0 then j
    else if cmp x z < 0 then k
    else i
  end
  else begin
    if cmp y z > 0 then j
    else if cmp x z > 0 then k
    else i
  end

let choose_pivot cmp a lo hi =
  let size = hi - lo in
  let middle = lo + (size / 2) in
  let last = hi - 1 in
  if size <= long_range then median_of_three cmp a lo middle last
  else begin
    let step = size / 8 in
    let low = median_of_three cmp a lo (lo + step) (lo + (2 * step)) in
    let mid = median_of_three cmp a (middle - step) middle (middle + step) in
    let high = median_of_three cmp a (last - (2 * step)) (last - step) last in
    median_of_three cmp a low mid high
  end

(* Split a range around a pivot, and return the range of the elements that equal it.

   While the scans run, equal elements gather at both ends:

     lo      less      next      stop       more       hi
     | equal | smaller | unseen  | greater  | equal    |

   At the end, both groups of them move to the middle. *)
let partition cmp a lo hi =
  swap a lo (choose_pivot cmp a lo hi);
  let pivot = a.(lo) in
  let gather less border more =
    let left = min (less - lo) (border - less) in
    swap_blocks a lo (border - left) left;
    let right = min (more - border) (hi - more) in
    swap_blocks a border (hi - right) right;
    (lo + (border - less), hi - (more - border)) in
  let rec scan_up less next stop more =
    if next >= stop then gather less next more
    else begin
      let order = cmp a.(next) pivot in
      if order < 0 then scan_up less (next + 1) stop more
      else if order = 0 then begin
        swap a less next;
        scan_up (less + 1) (next + 1) stop more
      end
      else scan_down less next stop more
    end
  (* The element at [next] is greater than the pivot: look for a smaller one to trade it for. *)
  and scan_down less next stop more =
    let last = stop - 1 in
    if last <= next then gather less next more
    else begin
      let order = cmp a.(last) pivot in
      if order > 0 then scan_down less next last more
      else if order = 0 then begin
        swap a last (more - 1);
        scan_down less next last (more - 1)
      end
      else begin
        swap a next last;
        scan_up less (next + 1) last more
      end
    end in
  scan_up (lo + 1) (lo + 1) hi hi

(* The shorter side is sorted first, so that the longer one is a tail call. *)
let rec sort_range cmp a lo hi depth =
  if hi - lo <= short_range then insertion_sort cmp a lo hi
  else if depth <= 0 then shell_sort cmp a lo hi
  else begin
    let first, past = partition cmp a lo hi in
    if first - lo < hi - past then begin
      sort_range cmp a lo first (depth - 1);
      sort_range cmp a past hi (depth - 1)
    end
    else begin
      sort_range cmp a past hi (depth - 1);
      sort_range cmp a lo first (depth - 1)
    end
  end

(* Whether every two neighbours in the range are [related]. *)
let all_neighbours related a lo hi =
  let rec holds_from i =
    i >= hi || (related a.(i) a.(i + 1) && holds_from (i + 1)) in (* refuted: index *)
  holds_from lo

let sort_adaptively cmp a lo hi =
  if all_neighbours (fun x y -> cmp x y <= 0) a lo hi then ()
  else if all_neighbours (fun x y -> cmp x y >= 0) a lo hi then reverse a lo hi
  else sort_range cmp a lo hi (2 * log2 (hi - lo))

let quicksort cmp a = sort_adaptively cmp a 0 (Array.length a)

(* Sort only the [count] elements from [start] on. *)
let sort_slice cmp a start count =
  if start < 0 || count < 0 || start > Array.length a - count then
    invalid_arg "sort_slice: the slice is out of bounds";
  sort_adaptively cmp a start (start + count)

(* The element that sorting would put at position [k]. This rearranges the array. *)
let select cmp a k =
  let n = Array.length a in
  if k < 0 || k >= n then invalid_arg "select: no such position";
  let rec narrow lo hi =
    if hi - lo <= short_range then insertion_sort cmp a lo hi
    else begin
      let first, past = partition cmp a lo hi in
      if k < first then narrow lo first
      else if k >= past then narrow past hi
    end in
  narrow 0 n;
  a.(k)
