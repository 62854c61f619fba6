"""Neural networks: their architectures, training and decoding. Most modules need PyTorch."""
