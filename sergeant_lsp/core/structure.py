"""What a project's settings say of its layers and its style."""

from dataclasses import dataclass

from sergeant_lsp.core.models import Strict


@dataclass
class Layer(Strict):
    name: str
    paths: tuple[str, ...] = ()


@dataclass
class StyleLimits(Strict):
    function_lines: int = 60
