"""From texts to words, and from words to the columns of a matrix."""
