"""The functions that only translators have."""
