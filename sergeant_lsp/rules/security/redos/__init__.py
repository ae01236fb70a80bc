"""Regular expressions that take exponential time."""
