"""Turns a scope into a change: the project before, the project after, and what differs."""
