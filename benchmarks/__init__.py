"""Each module prints one table of docs/benchmarks: `python -m benchmarks.NAME DATA_FOLDER`."""
