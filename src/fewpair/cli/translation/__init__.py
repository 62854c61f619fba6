"""The commands that only translators have."""
