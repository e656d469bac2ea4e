"""Drives the kernels on one block."""
