"""The vertical forms of a projected database."""
