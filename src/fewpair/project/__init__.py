"""A translation project: its settings, its record, and the state of each entry. See docs/how-to/sync.md."""
