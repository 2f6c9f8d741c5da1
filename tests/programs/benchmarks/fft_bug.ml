(* The slip: padding a signal copies as many points as the padded one has. *)

(* The split-radix fast Fourier transform, in place, with decimation in frequency. A complex signal
   is two arrays of the same length, its real and imaginary parts. That length is a power of two. *)

let two_pi = 8.0 *. atan 1.0

let rec is_power_of_two n = n = 1 || (n > 1 && n mod 2 = 0 && is_power_of_two (n / 2))

let power_of_two_above n =
  let rec grow p = if p >= n then p else grow (2 * p) in
  grow 1

let swap (a : float array) i j =
  let x = a.(i) in
  a.(i) <- a.(j);
  a.(j) <- x

(* Store (x + iy) times the unit complex number at [angle]. *)
let store_rotated re im i x y angle =
  let c = cos angle and s = sin angle in
  re.(i) <- (x *. c) -. (y *. s);
  im.(i) <- (x *. s) +. (y *. c)

(* The transform of the two points from [i] on. *)
let butterfly re im i =
  let j = i + 1 in
  let xr = re.(i) and xi = im.(i) in
  let yr = re.(j) and yi = im.(j) in
  re.(i) <- xr +. yr;
  im.(i) <- xi +. yi;
  re.(j) <- xr -. yr;
  im.(j) <- xi -. yi

(* One L-shaped butterfly, on four points that lie [quarter] apart. *)
let split_butterfly re im i0 quarter angle =
  let i1 = i0 + quarter in
  let i2 = i1 + quarter in
  let i3 = i2 + quarter in
  let ur = re.(i0) -. re.(i2) and ui = im.(i0) -. im.(i2) in
  let wr = re.(i1) -. re.(i3) and wi = im.(i1) -. im.(i3) in
  re.(i0) <- re.(i0) +. re.(i2);
  im.(i0) <- im.(i0) +. im.(i2);
  re.(i1) <- re.(i1) +. re.(i3);
  im.(i1) <- im.(i1) +. im.(i3);
  store_rotated re im i2 (ur +. wi) (ui -. wr) angle;
  store_rotated re im i3 (ur -. wi) (ui +. wr) (3.0 *. angle)

(* Transform the [size] points from [start] on, and leave them in bit-reversed order. The even
   frequencies come from one half of the block, and the odd ones from two quarters. *)
let rec decimate re im start size =
  if size >= 4 then begin
    let quarter = size / 4 in
    let half = 2 * quarter in
    let step = -.two_pi /. float_of_int size in
    for k = 0 to quarter - 1 do
      split_butterfly re im (start + k) quarter (step *. float_of_int k)
    done;
    decimate re im start half;
    decimate re im (start + half) quarter;
    decimate re im (start + half + quarter) quarter
  end
  else if size = 2 then butterfly re im start

(* Add one to [j] with its bits reversed: the carry runs from [bit] towards the low end. *)
let rec reversed_successor j bit =
  if j >= bit then reversed_successor (j - bit) (bit / 2) else j + bit

let unscramble re im n =
  let rec visit i j =
    if i < n - 1 then begin
      if i < j then begin
        swap re i j;
        swap im i j
      end;
      visit (i + 1) (reversed_successor j (n / 2))
    end in
  visit 0 0

let forward re im =
  let n = Array.length re in
  decimate re im 0 n;
  unscramble re im n

(* Exchanging the real and imaginary parts turns the transform into its inverse, up to scale. *)
let backward re im =
  forward im re;
  let n = Array.length re in
  let scale = 1.0 /. float_of_int n in
  for i = 0 to n - 1 do
    re.(i) <- re.(i) *. scale;
    im.(i) <- im.(i) *. scale
  done

let fft inverse re im =
  let n = Array.length re in
  if Array.length im <> n then invalid_arg "fft: the lengths differ";
  if not (is_power_of_two n) then invalid_arg "fft: the length is not a power of two";
  if inverse then backward re im else forward re im

(* The transform of a real signal, padded with zeros to [n] points. *)
let spectrum n signal =
  let re = Array.make n 0.0 and im = Array.make n 0.0 in
  for i = 0 to n - 1 do
    re.(i) <- signal.(i) (* refuted: index *)
  done;
  forward re im;
  (re, im)

(* The product of two polynomials, each given by its coefficients. *)
let convolve p q =
  if Array.length p = 0 || Array.length q = 0 then [||]
  else begin
    let terms = Array.length p + Array.length q - 1 in
    let n = power_of_two_above terms in
    let pr, pi = spectrum n p in
    let qr, qi = spectrum n q in
    for i = 0 to n - 1 do
      let x = pr.(i) and y = pi.(i) in
      pr.(i) <- (x *. qr.(i)) -. (y *. qi.(i));
      pi.(i) <- (x *. qi.(i)) +. (y *. qr.(i))
    done;
    backward pr pi;
    Array.sub pr 0 terms
  end
