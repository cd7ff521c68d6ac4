"""Compiled kernels and the thin drivers that spread them over threads. No statistics policy."""
