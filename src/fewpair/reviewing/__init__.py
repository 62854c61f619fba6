"""A review: its store, its decisions, and what it looks up. See docs/review.md."""
