"""Functions as measures: each is evaluated symbolically, once for each constructor."""
