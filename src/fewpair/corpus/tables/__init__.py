"""From a grid of cells to rows: which row is the header, and which columns are wanted."""
