"""Files in this process, through pyarrow."""
