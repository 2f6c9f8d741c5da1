"""Programs with modules, interfaces and several files, and the clients that call them."""
