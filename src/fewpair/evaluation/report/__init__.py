"""`evaluate --report`: one HTML page that needs no other file. See docs/report.md."""
