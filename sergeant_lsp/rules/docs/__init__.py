"""The docs officer's rules."""
