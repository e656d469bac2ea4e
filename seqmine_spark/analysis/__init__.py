"""What is built on mining: rules, matching, contrast, series and reports."""
