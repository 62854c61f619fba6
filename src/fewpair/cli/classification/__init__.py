"""The commands that only classifiers have."""
