module type Source = sig
  type t
  val next : unit -> t
end

type job = { log : < write : string -> unit >; source : (module Source with type t = int); parts : int }

let split job = if job.parts >= 0 then (job.log, job.source, 100 / job.parts) else raise Exit (* unproved: divisor *)
