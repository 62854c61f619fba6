"""Names that the pairs have not taught: how they are recognised, and how they are written in the target."""
