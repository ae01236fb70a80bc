"""Reads repositories through the git program, and never changes them."""
