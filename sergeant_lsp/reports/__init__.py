"""Rendering reports."""
