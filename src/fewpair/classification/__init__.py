"""Training classifiers. `train` is the way in, and `methods` names the recipe of each `--method`."""
