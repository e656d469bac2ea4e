"""Benchmarks. Each module is one suite, and prints Markdown tables."""
