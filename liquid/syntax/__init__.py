"""Parse: text to syntax trees, for programs, annotations and qualifier files."""
