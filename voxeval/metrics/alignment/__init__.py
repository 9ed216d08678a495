"""The metrics of forced alignment."""
