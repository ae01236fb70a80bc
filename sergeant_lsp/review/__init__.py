"""The pipeline from a snapshot to a verdict."""
