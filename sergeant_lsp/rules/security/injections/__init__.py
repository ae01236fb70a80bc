"""Untrusted data that changes the meaning of a query, a template, a pattern or a document."""
