"""What the other layers pass around. Nothing here reads a file."""
