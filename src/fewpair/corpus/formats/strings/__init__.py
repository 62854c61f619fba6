"""The strings of apps: files of one language with keys, and catalogues that hold two."""
