"""Sequential pattern mining on Apache Spark."""
