"""The speed benchmark. A case is a function that times some work and yields rows of the table."""
