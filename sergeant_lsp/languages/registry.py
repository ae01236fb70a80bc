"""Which language a file is in. A language is imported when its first file is met."""

from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.languages.pages import is_page

if TYPE_CHECKING:
    from sergeant_lsp.languages.language import Language

_PACKAGES = {
    **dict.fromkeys(("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"), "javascript"),
    **dict.fromkeys(("py", "pyw"), "python"),
    "go": "go",
    "java": "java",
}

_UNPARSED = {
    "c": "C", "cc": "C++", "cpp": "C++", "cs": "C#", "dart": "Dart", "ex": "Elixir", "kt": "Kotlin",
    "lua": "Lua", "php": "PHP", "pl": "Perl", "rb": "Ruby", "rs": "Rust", "scala": "Scala",
    "sh": "shell scripts", "swift": "Swift", "svelte": "Svelte", "vue": "Vue", "jsp": "JSP",
}  # fmt: skip

_EDITOR_SUFFIXES = {
    "python": ".py",
    "javascript": ".js",
    "javascriptreact": ".jsx",
    "typescript": ".ts",
    "typescriptreact": ".tsx",
    "html": ".html",
    "java": ".java",
    "go": ".go",
}


@lru_cache(maxsize=4096)
def language_name(path: str) -> str | None:
    _, dot, suffix = path.rpartition(".")
    return _PACKAGES.get(suffix.lower()) if dot else None


def unparsed_language(path: str) -> str | None:
    """The name of a programming language that has no lowering, for a report to own up to."""
    return _UNPARSED.get(path.rpartition(".")[2].lower())


def is_code(path: str) -> bool:
    return bool(language_name(path) or unparsed_language(path))


@cache
def language_named(name: str) -> "Language":
    language: Language = import_module(f"{__package__}.{name}.language").LANGUAGE
    return language


@lru_cache(maxsize=4096)
def language_for(path: str) -> "Language | None":
    """For a page, that of its scripts."""
    name = "javascript" if is_page(path) else language_name(path)
    return language_named(name) if name else None


def suffix_for(language_id: str) -> str | None:
    """The file ending for an editor's name of a language."""
    return _EDITOR_SUFFIXES.get(language_id)


def spell(fix: str, site: FixSite) -> Fix | None:
    """The named fix in the file's language, if that has a safe way to make it here."""
    name = language_name(site.path)
    if name is None:
        return None
    speller = import_module(f"{__package__}.{name}.fixes").FIXES.get(fix)
    return speller(site) if speller else None
