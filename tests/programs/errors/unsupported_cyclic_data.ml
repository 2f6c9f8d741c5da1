let rec ones = 1 :: ones (* unsupported: "recursive value" *)
