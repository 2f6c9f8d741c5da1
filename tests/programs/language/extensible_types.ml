type event = ..
type event += Tick | Skip of int
type event += Pause = Tick
type event += Stop

let delay = function Pause -> 1 | Skip n -> n | _ -> 0

type 'a setting = ..
type 'a setting += Fixed of 'a

let value default = function Fixed x -> x | _ -> default
let rate setting = 60 / max 1 (value 1 setting)
let main () = rate (Fixed 0) + delay Tick + delay (Skip 1)
let stop () = delay Stop
