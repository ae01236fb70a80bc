"""Battle tests: replaying real history, with none of its code checked out or run."""
