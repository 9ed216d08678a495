"""The metrics on who spoke when. Each module declares its own."""
