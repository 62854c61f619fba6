"""Recipes for two texts and no pairs: a cipher, two styles, or two languages."""
