"""Search over networks, token by token."""
