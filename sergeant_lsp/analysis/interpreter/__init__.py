"""The abstract interpreter. It walks one unit's IR, and calls use the callee's summary or body.

Evaluating, calling and reading fields need each other, so its modules import each other whole.
Importing a module registers the nodes that it evaluates.
"""

from sergeant_lsp.analysis.interpreter import loops, units

__all__ = ["loops", "units"]
