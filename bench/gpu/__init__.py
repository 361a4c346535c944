"""Burnish beside cuDNN and cuBLAS, on a machine that has an NVIDIA GPU."""
