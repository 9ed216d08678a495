"""Files to recordings, and back. Each format is one module and one row of a table."""
