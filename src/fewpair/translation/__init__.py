"""The translator: its options, data and training methods, and what is done to a finished one."""
