"""Turns a jit function into tile IR by interpreting its syntax tree."""
