"""The errors officer's rules."""
