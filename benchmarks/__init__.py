"""Synthetic corpora and the speed benchmark. Run from a checkout; not part of the package."""
