let trichotomy (x : int) y = assert (x < y || x >= y)
