let last a = a.(Array.length a - 1)
