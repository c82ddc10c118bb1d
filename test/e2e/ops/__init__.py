"""The op suite: every op, in every dtype, on every target, against NumPy."""
