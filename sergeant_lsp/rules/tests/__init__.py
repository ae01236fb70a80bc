"""The tests officer's rules."""
