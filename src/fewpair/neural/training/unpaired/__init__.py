"""Objectives that learn mappings between domains from their texts, with few pairs or none."""
