"""Callers and importers that a change left behind."""
