"""Which parts each method trains, and in which order."""
