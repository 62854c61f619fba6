"""Finds the key of a substitution cipher, from enciphered text and other text in its language."""
