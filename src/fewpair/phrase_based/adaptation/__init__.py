"""What a finished model does beside translating: it learns corrections, and completes what is typed."""
