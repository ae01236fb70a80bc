"""Evidence from outside: what the user's own runs of tests and tools produced."""
