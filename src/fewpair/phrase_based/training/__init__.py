"""Learns a phrase table from aligned pairs, and calibrates the system that searches it."""
