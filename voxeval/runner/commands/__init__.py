"""Run the outside commands that make the systems' outputs."""
