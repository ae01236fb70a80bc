"""Asks models to review bundles, and to check each other."""
