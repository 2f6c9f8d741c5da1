"""Liquid-type inference for a subset of OCaml."""

__version__ = "0.1.0"
