"""Names that the pairs lack: how they are recognised, and how they are written in the target."""
