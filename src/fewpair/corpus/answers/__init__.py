"""Sheets of texts to classify, with their labels and groups."""
