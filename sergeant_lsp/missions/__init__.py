"""Mission definitions and the one-at-a-time gate."""
