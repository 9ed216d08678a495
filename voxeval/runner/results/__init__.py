"""Reports and leaderboards: what they hold, and how they are stored and read back."""
