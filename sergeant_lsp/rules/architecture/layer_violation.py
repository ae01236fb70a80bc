from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sergeant_lsp.analysis.program import Program
from sergeant_lsp.core.structure import Layer
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.languages.dependencies import Dependency, dependencies_in
from sergeant_lsp.languages.registry import language_name
from sergeant_lsp.rules.architecture.imported import imported_by
from sergeant_lsp.rules.path_patterns import matched_part
from sergeant_lsp.rules.rule import Example, Hit, Rule


class _Place(NamedTuple):
    rank: int
    """0 for the top layer."""
    layer: Layer
    part: str
    """The folder or file that one of the layer's patterns matched."""


def _check(program: Program, path: str) -> Iterator[tuple[str, Hit]]:
    layers = program.files.settings_of(path).layers
    if not layers or not language_name(path):
        return
    folder = program.files.settings_folder(path)
    home, text = _place_of(path, folder, layers), program.text(path)
    if home is None or text is None:
        return
    for dependency in dependencies_in(path, text):
        targets = imported_by(program, path, dependency)
        places = filter(None, (_place_of(target, folder, layers) for target in targets))
        breaches = (_breach(home, place) for place in places)
        message = next(filter(None, breaches), None) if targets else _library(home, dependency)
        if message:
            yield TOP_LEVEL, Hit(dependency.start, dependency.end, message, 95)


def _place_of(path: str, folder: str, layers: Sequence[Layer]) -> _Place | None:
    """Of several layers that match, the one that names the innermost folder or the file."""
    if not path.startswith(folder):
        return None
    inside = path[len(folder) :].removeprefix("./")
    places = [
        _Place(rank, layer, part)
        for rank, layer in enumerate(layers)
        if (part := matched_part(layer.paths, inside) or matched_part(_as_modules(layer), inside))
    ]
    return max(places, key=lambda place: place.part.count("/"), default=None)


def _as_modules(layer: Layer) -> Iterator[str]:
    """People name a layer as their imports do: `shop.web`, `com.acme.web`."""
    for pattern in layer.paths:
        name = pattern.removeprefix("!")
        if name != pattern:
            yield pattern
        if "." in name[1:] and "/" not in name and not language_name(name):
            stem = f"{pattern.removesuffix(name)}**/{name.replace('.', '/')}"
            yield from (stem, f"{stem}.py")


def _breach(home: _Place, target: _Place) -> str | None:
    own, other = home.layer.name, target.layer.name
    if target.rank < home.rank:
        return (
            f"The layer `{own}` imports from `{other}`, which is above it. Move what it needs down,"
            f" or have `{other}` pass it in."
        )
    if other in home.layer.forbid:
        return (
            f"The layer `{own}` imports from `{other}`, which the settings forbid it. Go through a"
            " layer that may."
        )
    is_apart = not f"{target.part}/".startswith(f"{home.part}/")
    if target.rank == home.rank and home.layer.independent and is_apart:
        return (
            f"`{home.part}` imports from `{target.part}`, and the parts of the layer `{own}` are"
            " independent. Move what they share to a layer below."
        )
    return None


def _library(home: _Place, dependency: Dependency) -> str | None:
    module = dependency.module.removeprefix("node:")
    spellings = [module, *(f"{module}.{name}" for name in dependency.names)]
    for library in home.layer.forbid:
        if any(f"{it}.".startswith((f"{library}.", f"{library}/")) for it in spellings):
            return (
                f"The layer `{home.layer.name}` imports `{library}`, which the settings forbid it."
                " Use the library in another layer, and pass in what this one needs."
            )
    return None


RULE = Rule(
    id="layer-violation",
    officer="architecture",
    severity="medium",
    title="An import breaks the project's layers",
    explanation="""\
Once a lower layer imports a higher one, neither can be tested, reused or replaced without the
other, and the next such import is easier to excuse.

The rule needs `[[layers]]` in the settings, listed from the top down. It reports an import of a
layer above, of a layer or library that this one must not use, or of another part of an
`independent` layer. Imports inside functions and imports of types count too. Tests, and files in no
layer, may import anything.

Move the shared code down, or let the upper layer pass in what the lower one needs.
""",
    example=Example(
        path="store/orders.py",
        bad="from web.session import viewer\n\n\ndef owner():\n    return viewer().id\n",
        good="def owner(user):\n    return user.id\n",
        others={
            "sergeant.toml": '[[layers]]\nname = "web"\npaths = ["web/"]\n\n'
            '[[layers]]\nname = "store"\npaths = ["store/"]\n',
            "web/session.py": "def viewer(): ...\n",
        },
    ),
    check_file=_check,
)
