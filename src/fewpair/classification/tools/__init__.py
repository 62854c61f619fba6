"""What is done with a finished classifier."""
