(* The slips: each pair of refs has a write that leaves the count past the array. *)
(* fails: Cleared.clear (); Cleared.last () *)

module Cleared = struct
  let data = ref [| 0 |]
  let size = ref 1
  let clear () = data := [||]
  let last () = if !size > 0 then !data.(!size - 1) else 0  (* refuted: index *)
end

let aliased () =
  let data = ref [| 0 |] and size = ref 1 in
  let last () = if !size > 0 then !data.(!size - 1) else 0 in  (* refuted: index *)
  List.iter (fun r -> r := [||]) [ data ];
  List.map last [ () ]

let captured_early () =
  let data = ref [| 0 |] in
  let clear () = data := [||] in
  let size = ref 1 in
  let last () = if !size > 0 then !data.(!size - 1) else 0 in  (* refuted: index *)
  List.iter clear [ () ];
  List.map last [ () ]

let between_writes f =
  let data = ref [| 0 |] and size = ref 1 in
  let last () = if !size > 0 then !data.(!size - 1) else 0 in  (* refuted: index *)
  data := [||];
  f last;
  size := 0

let raise_between_writes n =
  let data = ref [| 0 |] and size = ref 1 in
  let last () = if !size > 0 then !data.(!size - 1) else 0 in  (* refuted: index *)
  (try data := [||]; size := (if n > 0 then raise Exit else 0) with Exit -> ());
  List.map last [ () ]
