"""Reads unified diffs, and applies them in memory."""
