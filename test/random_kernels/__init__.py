"""Random, well-defined kernels, checked against NumPy on every target."""
