"""Puts back into an output what its source had: spans, terms, punctuation, capitals and markup."""
