"""What the rules about settings share: development-only code, Spring's files, and flipping."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.findings import Edit, Fix, Severity
from sergeant_lsp.core.text import Text
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.security.context.properties import entries
from sergeant_lsp.rules.surroundings import conditions, scope_names
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary, words_of

_DEVELOPMENT = vocabulary("dev develop development local localhost test testing ci")
_SETTING_UP = vocabulary("""config conf configuration configure settings app application server run
    start create make setup security web webpack vite profile env environment mode base
    transport client""")
_ENVIRONMENT = _DEVELOPMENT | vocabulary("debug prod production")
_SHOWCASES = vocabulary("examples _examples docs docs_src benchmarks playground")
_OPPOSITES = {"True": "False", "False": "True", "true": "false", "false": "true"}

Property = tuple[str, str, Severity, str]
"""A pattern for a key with no dashes, the unsafe value, a severity and a message."""


def _is_development(name: str) -> bool:
    """`DevConfig` and `settings_local` are, and `test_connection` and `LocalBank` are not."""
    words = set(words_of(name))
    return bool(words & _DEVELOPMENT) and words <= _DEVELOPMENT | _SETTING_UP


def is_development_file(path: str) -> bool:
    *folders, name = path.split("/")
    return _is_development(name.rpartition(".")[0]) or not _SHOWCASES.isdisjoint(folders)


def is_for_development(seen: Observed, node: ir.Node) -> bool:
    """Whether its file, its class, its profile or a test around it keeps it from production."""
    profiles = [mark for mark in seen.function.decorators if "profile" in terms_in(mark)]
    return bool(
        is_development_file(seen.path)
        or any(map(_is_development, scope_names(seen, node)))
        or terms_in(conditions(seen, node)) & _ENVIRONMENT
        or terms_in(profiles) & _DEVELOPMENT
    )


def lowered(hit: Hit) -> Hit:
    return replace(hit, severity="low")


def spring_properties(*unsafe: Property) -> Callable[[str, Text], Iterator[Hit]]:
    """A check of Spring Boot's application.properties and application.yml."""

    def check(path: str, text: Text) -> Iterator[Hit]:
        if not path.endswith((".properties", ".yml", ".yaml")) or is_development_file(path):
            return
        if not path.rpartition("/")[2].startswith("application"):
            return
        found = list(entries(path, text))
        for_development = {
            entry.document
            for entry in found
            if entry.key.endswith(("on-profile", "spring.profiles"))
            and terms_of(entry.value) & _DEVELOPMENT
        }
        for entry in (entry for entry in found if entry.document not in for_development):
            key = entry.key.replace("-", "").lower()
            for pattern, value, severity, message in unsafe:
                if entry.value.lower() == value and re.fullmatch(pattern, key):
                    yield Hit(entry.start, entry.end, message, 90, severity)

    return check


def flipping(title: str, names: str, only: str = "true|false") -> Callable[[FixSite], Fix | None]:
    """A fix that reverses the Boolean literals that options of these names have at a finding."""
    option = rf"(?:^|(?i:{names})[\"'\]]*\s*[:=(]\s*)((?i:{only}))\b".encode()

    def fix(site: FixSite) -> Fix | None:
        edits = [
            Edit(
                site.start + found.start(1),
                site.start + found.end(1),
                _OPPOSITES[found[1].decode()],
            )
            for found in re.finditer(option, site.text.data[site.start : site.end])
            if found[1].decode() in _OPPOSITES
        ]
        return Fix(title, site.path, tuple(edits)) if edits else None

    return fix
