"""Steps that many readers share: times, names, JSON, tables and timed words."""
