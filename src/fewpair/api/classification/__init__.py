"""The functions that only classifiers have."""
