"""The parts: each is a config plus named arrays."""
