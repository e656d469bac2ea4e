"""Where tasks run: on this process's threads, or on Spark."""
