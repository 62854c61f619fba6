"""From labelled and unlabelled texts to a finished classifier."""
