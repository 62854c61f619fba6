"""Cuts a text into what is translated as one, and what stays around it."""
