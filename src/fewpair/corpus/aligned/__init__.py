"""A source with its translations: pairing them, filling one in, and telling its drafts."""
