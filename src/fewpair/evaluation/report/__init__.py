"""`evaluate --report`: one HTML page that needs no other file. See docs/how-to/evaluate.md."""
