"""Secrets and internals that reach a log or a response."""
