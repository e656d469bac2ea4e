"""Files and tables through Spark."""
