"""Interlinear glossing, and other tasks with one output word for each input word."""
