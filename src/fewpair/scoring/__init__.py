"""Where parts meet: their protocols, the system that joins their scores, its tuner, and metrics."""
