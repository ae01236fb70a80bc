"""The polish officer's rules."""
