"""A review: its store, its decisions, and what it looks up. See docs/how-to/review.md."""
