"""Pairs recordings, runs the metrics, pools the counts and checks the gates."""
