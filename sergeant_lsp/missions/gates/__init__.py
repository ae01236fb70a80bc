"""The clauses that a mission's gate can ask for."""
