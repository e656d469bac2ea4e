"""Reading logs and publishing results, for the commands."""
