"""`modified-while-iterating`: a loop changes the collection that it is going through."""

from sergeant_lsp.rules.bugs.modified_while_iterating.rule import RULE

__all__ = ["RULE"]
