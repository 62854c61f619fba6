"""Documents and subtitles, whose texts have no keys."""
