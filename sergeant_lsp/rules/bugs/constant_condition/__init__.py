"""`constant-condition`: a test that can come out only one way."""

from sergeant_lsp.rules.bugs.constant_condition.rule import RULE

__all__ = ["RULE"]
