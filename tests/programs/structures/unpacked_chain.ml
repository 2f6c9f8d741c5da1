type t = { mutable wanted : int; mutable data : int array; mutable size : int }

(*@ invariant t(v) : v.wanted = v.size *)

let v = { wanted = 0; data = [||]; size = 0 }

let resize n =
  if 0 <= n && n < 100 then begin
    v.wanted <- n;
    v.data <- Array.make n 0;
    v.size <- n
  end

let check () = assert (v.wanted = v.size)
