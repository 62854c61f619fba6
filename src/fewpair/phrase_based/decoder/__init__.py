"""The stack decoder, from source tokens to candidates."""
