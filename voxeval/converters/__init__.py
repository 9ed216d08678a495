"""File in, recordings out: one module a format, picked by the table in `formats`."""
