"""TOML configs: many systems on a corpus."""
