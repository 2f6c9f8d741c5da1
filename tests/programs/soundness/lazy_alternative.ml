let f b = match lazy (raise Exit) with _ | (lazy 1) -> assert (b || not b)
