"""Everything that imports pyannote.metrics. A default run never comes here."""
