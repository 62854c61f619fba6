"""Words that the pairs lack: when they may be taken for a known word, or be spelled letter by letter."""
