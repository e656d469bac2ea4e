"""The Spark job: encode, count, plan, project, mine."""
