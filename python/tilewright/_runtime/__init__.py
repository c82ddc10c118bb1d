"""Launching, compiling, profiling and tuning kernels from Python."""
