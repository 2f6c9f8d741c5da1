(* flags: --front-end ocaml *)
(* since: 5.2 *)
(* A default waits for the last parameter, even past one that unpacks a module or tests a GADT. *)
module type Any = sig end
type _ ty = Int : int ty

let size = ref 1
let by_module ?(n = !size) (module _ : Any) (module M : Any) () = 1 / n
let by_type ?(n = !size) (Int : int ty) () = 1 / n

let first () =
  size := 1;
  let later = by_module (module List) (module List) in
  size := 2;
  later ()

let second () =
  size := 1;
  let later = by_type Int in
  size := 2;
  later ()
