"""The architecture officer's rules."""
