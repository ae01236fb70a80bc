"""The security officer's rules."""
