"""The methods that train networks. They need PyTorch."""
