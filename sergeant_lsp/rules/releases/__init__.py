"""What a release gate looks for in code."""
