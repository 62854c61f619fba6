"""Judges a source and anyone's translation of it."""
