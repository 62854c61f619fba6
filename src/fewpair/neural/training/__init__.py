"""The one training loop, for every network. Only `options` can be imported without PyTorch."""
