"""Infer: names, modules and Hindley-Milner types, from a syntax tree to a typed tree."""
