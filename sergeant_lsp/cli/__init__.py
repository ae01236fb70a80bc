"""The `sergeant` command."""
