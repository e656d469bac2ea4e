from seqmine_spark.cli import main

main()
