"""Mining on one machine, over NumPy and Arrow. `sm.local` and every Spark task run this."""
