"""The typing rules, as functions of one `Generator`."""
