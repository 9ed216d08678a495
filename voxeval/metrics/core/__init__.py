"""The numerical core: the overlay of two sides, mappings, and statistics."""
