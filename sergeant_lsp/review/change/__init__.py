"""Reviewing a change: what it introduced, what it fixed, and how risky it is."""
