"""Finding the best output, and the weights that define it."""
