"""Lowering syntax to the IR, resolving imports and spelling fixes."""
