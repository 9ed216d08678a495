"""Find and undo an offset between the clocks of a system and its reference."""
