let broken a = Array.lenght a (* error: "lenght" *)
