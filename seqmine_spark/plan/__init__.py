"""The job as its stages: count, estimate, project, mine, pick the kind."""
