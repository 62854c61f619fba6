"""Word alignment: of a corpus, and of one new pair."""
