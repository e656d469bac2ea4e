"""The depth-first search, and its horizontal form."""
