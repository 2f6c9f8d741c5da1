(*@ val pick : ~from:int array -> ~at:{v:int | 0 <= v && v < len from} -> int *)
let pick ~from ~at = from.(at)

let main () = pick ~at:3 ~from:[| 1; 2; 3 |] (* refuted: spec *)
