"""The `race` rule."""
