let square n = if 0 <= n && n < 1000 then assert (n * n >= 0)
