let broken = (* error: "string" *) "no end
