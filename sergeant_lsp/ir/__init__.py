"""The one representation that every language is lowered to."""
