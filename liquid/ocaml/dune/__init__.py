"""What a dune project says of its files. Nothing is built or run."""
