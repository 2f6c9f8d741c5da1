let broken n = n + "one" (* error: "string" *)
