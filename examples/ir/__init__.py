"""Kernels in tile IR, and the workloads that run them."""
