"""The bugs officer's rules."""
