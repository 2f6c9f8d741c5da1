"""Turns the compiler's trees into our syntax trees, with every name resolved.

Inference then runs on them as on any other, so modules, annotations and labels have one
implementation. What our trees have no node for is written with `typed/primitives.py`.
"""
