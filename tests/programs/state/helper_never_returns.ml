let die message =
  prerr_endline message;
  exit 1

let mean total count =
  if count = 0 then die "nothing to average";
  total / count
