"""Phrase-based statistical translation, which the commands call "counts": its parts, training and search."""
