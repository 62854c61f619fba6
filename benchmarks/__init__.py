"""Each module prints one table of docs/benchmarks.md: `python -m benchmarks.NAME DATA_FOLDER`."""
