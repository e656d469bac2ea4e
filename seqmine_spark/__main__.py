from seqmine_spark.cli.process import program

program()
