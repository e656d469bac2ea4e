"""The executor on Spark, built on the DataFrame API and `mapInArrow`."""
