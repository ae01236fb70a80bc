"""A request that decides more than it should: where to go, or which fields to set."""
