"""Learning count-based parts from pairs and unpaired text."""
