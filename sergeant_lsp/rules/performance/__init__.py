"""The performance officer: work that grows too fast, or waits too long."""
