"""Compiled loops over NumPy arrays. Nothing here knows Spark, Arrow or the user's items."""
