"""The front end for coding agents: hooks that run before and after each of their edits."""
