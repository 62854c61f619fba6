"""Parts that give each class a score for a text."""
