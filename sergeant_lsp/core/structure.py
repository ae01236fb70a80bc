"""What a project's settings say of its layers and its style. docs/structure.md is the reference."""

from dataclasses import dataclass

from sergeant_lsp.core.models import Strict


@dataclass
class Layer(Strict):
    """Layers are listed from the top down, and none may import one above it."""

    name: str
    paths: tuple[str, ...]
    """Patterns as in .gitignore, from the folder of the settings file, or dotted modules."""
    forbid: tuple[str, ...] = ()
    """Lower layers and libraries that it may not import either."""
    independent: bool = False
    """Whether the folders and files that `paths` match may not import each other."""

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise ValueError("a layer needs a name")
        if not self.paths or not all(path.strip("!/\\. ") for path in self.paths):
            raise ValueError("`paths` should name the layer's folders or files")
        for path in self.paths:
            if ".." in path.replace("\\", "/").split("/") or path[1:2] == ":":
                raise ValueError(f"{path!r} should be a path below the settings file's folder")
        if self.name in self.forbid:
            raise ValueError("a layer cannot forbid itself; `independent` keeps its parts apart")


@dataclass
class StyleLimits(Strict):
    """Each number is the most that passes."""

    function_lines: int = 50
    nesting: int = 4
    condition_terms: int = 4
    duplicate_lines: int = 5
    undocumented_lines: int = 2
    plain_numbers: tuple[float, ...] = (0, 0.5, 1, 2, 10, 100)
    """Those that need no name, with either sign."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = {"undocumented_lines": 0, "duplicate_lines": 2}.get(name, 1)
            if isinstance(value, int) and value < least:
                raise ValueError(f"`{name.replace('_', '-')}` should be at least {least}")
