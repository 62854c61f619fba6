"""What every method of training shares: options, data, splits, selection and finishing."""
