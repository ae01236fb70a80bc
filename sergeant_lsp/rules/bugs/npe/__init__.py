"""Values that may be null, and their unchecked uses."""
