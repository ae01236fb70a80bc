"""The quality officer's rules."""
