"""One module a question, and what several of them share."""
