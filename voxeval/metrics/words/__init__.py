"""The metrics on who said which word."""
