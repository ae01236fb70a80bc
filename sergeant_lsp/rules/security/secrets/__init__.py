"""Secrets in any text file: finding them, and masking them before anything else reads it."""
