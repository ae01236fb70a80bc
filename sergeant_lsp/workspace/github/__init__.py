"""Reads pull requests. Nothing here writes to GitHub."""
