"""Blocks of sequences, prefix trees of patterns, and the schemas of results."""
