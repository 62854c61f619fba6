"""Bilingual dictionaries, and their induction from two unpaired texts."""
