"""One search over the words of several sources that say the same thing."""
