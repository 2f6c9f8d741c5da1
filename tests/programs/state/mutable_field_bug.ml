(* fails: (push 1; push 2; push 3) *)
type stack = { cells : int array; mutable top : int }

let stack = { cells = Array.make 2 0; top = 0 }

let push x =
  if stack.top <= Array.length stack.cells then begin
    stack.cells.(stack.top) <- x; (* refuted: index *)
    stack.top <- stack.top + 1
  end

let clear () = stack.top <- 0
