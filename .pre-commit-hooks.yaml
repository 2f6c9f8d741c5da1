- id: liquid
  name: liquid
  description: Prove that OCaml code never indexes out of bounds, fails an assertion, divides by zero or misses a match.
  entry: liquid check
  language: python
  files: '\.(ml|mli|mlq|quals|hquals|baseline)$|(^|/)liquid\.toml$'
  # A change to one file can break the proof of another, so the whole project is checked.
  pass_filenames: false
