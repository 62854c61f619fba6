"""Style transfer by replacing the phrases that mark a style."""
