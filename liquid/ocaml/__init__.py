"""What OCaml's own tools would make of a project."""
