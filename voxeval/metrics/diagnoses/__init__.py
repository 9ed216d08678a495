"""Why a diarizer fails, and where."""
