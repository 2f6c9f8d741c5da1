(* The slip: the gallop tests the end of the range where it should test the probe. *)

(* Stable insertion sort, in place. Each element's place is found by galloping back from the end
   of the sorted prefix, so input that is nearly sorted takes few comparisons. *)

(* The first position from [lo] to [hi] whose element is greater than [x], or else [hi]. *)
let rec bisect cmp a x lo hi =
  if lo >= hi then lo
  else begin
    let mid = (lo + hi) / 2 in
    if cmp a.(mid) x > 0 then bisect cmp a x lo mid
    else bisect cmp a x (mid + 1) hi
  end

(* Where [x] belongs, given that everything from [hi] on in the sorted prefix is greater. *)
let rec gallop cmp a x hi step =
  let probe = hi - step in
  if hi <= 0 then bisect cmp a x 0 hi
  else if cmp a.(probe) x > 0 then gallop cmp a x probe (2 * step) (* refuted: index *)
  else bisect cmp a x (probe + 1) hi

(* Move the elements from [first] up to the one before [last] one place to the right. *)
let rec shift a first last =
  if last > first then begin
    a.(last) <- a.(last - 1);
    shift a first (last - 1)
  end

let isort cmp a =
  let n = Array.length a in
  let rec insert_from i =
    if i < n then begin
      let x = a.(i) in
      let place = gallop cmp a x i 1 in
      shift a place i;
      a.(place) <- x;
      insert_from (i + 1)
    end in
  insert_from 1
