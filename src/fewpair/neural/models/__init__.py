"""Networks over subwords. Axes: B batch, S source, T target, V vocabulary, D width, N hypotheses."""
