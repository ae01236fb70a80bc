"""The review packet: a change in bundles that a model or an agent can read."""
