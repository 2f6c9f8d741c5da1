"""What the grammars' rules build. `-> name` in a grammar calls the function of that name here."""
