"""An interpreter for the core language, and the search for runs that fail."""
