"""What the methods that learn neural mappings between domains have in common."""
